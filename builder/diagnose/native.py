"""What TensorFlow's native code says: its status codes, its ops, its log lines and the stacks of its crashes."""

import re
from dataclasses import dataclass

_STATUS_OF_EXCEPTION = {
    "AbortedError": "ABORTED",
    "AlreadyExistsError": "ALREADY_EXISTS",
    "CancelledError": "CANCELLED",
    "DataLossError": "DATA_LOSS",
    "DeadlineExceededError": "DEADLINE_EXCEEDED",
    "FailedPreconditionError": "FAILED_PRECONDITION",
    "InternalError": "INTERNAL",
    "InvalidArgumentError": "INVALID_ARGUMENT",
    "NotFoundError": "NOT_FOUND",
    "OutOfRangeError": "OUT_OF_RANGE",
    "PermissionDeniedError": "PERMISSION_DENIED",
    "ResourceExhaustedError": "RESOURCE_EXHAUSTED",
    "UnavailableError": "UNAVAILABLE",
    "UnimplementedError": "UNIMPLEMENTED",
    "UnknownError": "UNKNOWN",
}
_STATUS = re.compile(r"(?:^|[:)] )([A-Z][A-Za-z]+(?:[_ ][A-Za-z]+){0,2}):")
_OP = re.compile(
    r"__wrapped__([A-Za-z0-9]+)|\[Op:([A-Z]\w+)\]|Detected at node '?([^\s']+)|\[\[(?:\{\{)?[Nn]ode:? ([^\s}\]]+)"
)
_LOG_LINE = re.compile(
    r"(?:^|[\s:])(?P<severity>[IWEF])(?:\d{4} [\d:.]+ +\d+)? +\S*?(?P<source>[\w.-]+\.(?:cc|h|cpp|mm)):\d+\] ?"
)
_NCCL_LINE = re.compile(r"NCCL WARN ")
_LIBRARY = re.compile(r"(?<![\w.+-])([\w+-]+)(?:\.\d+)*\.(?:so|dylib|dll)\b")
_IN_A_STACK = re.compile(r"0x[0-9a-f]{6}|\+0x[0-9a-f]|segfault at|[Ff]aulting module")


@dataclass(frozen=True, kw_only=True)
class NativeLine:
    severity: str
    """I, W, E or F, as TensorFlow writes it. A frame of a crash counts as F."""
    source: str
    """The name of the source file that logged it, or of the library that the frame is in."""
    message: str
    status: str | None = None


def native_line(line: str) -> NativeLine | None:
    """Parses a line that native code logged, or a frame of a native stack. Returns None for any other line."""
    if "]" in line and (logged := _LOG_LINE.search(line[:400])):
        message = line[logged.end() :]
        status = _status_in(message)
        return NativeLine(severity=logged["severity"], source=logged["source"], message=message, status=status)
    if warning := _NCCL_LINE.search(line):
        return NativeLine(severity="E", source="nccl", message=line[warning.end() :])
    if _IN_A_STACK.search(line) and (library := _LIBRARY.search(line)):
        return NativeLine(severity="F", source=library[1], message=line)
    return None


def status_of(exception_type: str, message: str) -> str | None:
    """Returns TensorFlow's status code for an exception. XLA's exceptions have it in their message."""
    if exception_type in _STATUS_OF_EXCEPTION:
        return _STATUS_OF_EXCEPTION[exception_type]
    return _status_in(message) if exception_type.endswith("RuntimeError") else None


def op_in(message: str) -> str | None:
    """Returns the op or the graph's node that a message names."""
    found = _OP.search(message)
    return "".join(found.groups(default="")) if found else None


def _status_in(message: str) -> str | None:
    """Returns the status code that the message names. Releases before 2.7 write it as in "Invalid argument"."""
    for words in _STATUS.findall(message):
        status = str(words).upper().replace(" ", "_")
        if status in _STATUS_OF_EXCEPTION.values():
            return status
    return None
