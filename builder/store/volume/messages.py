"""What envbuild and a worker in the helper container say to each other, as lines of JSON.

envbuild writes one `WorkRequest`. The worker prints events, and then a `WorkResult` or a `Failed`. After a result it
keeps its leases until its standard input has another line, or closes.
"""

from pathlib import Path, PurePath
from typing import Any

import msgspec

from builder.index.indexes import SignInPage
from builder.index.uv_failures import BuildFailed
from builder.model.errors import EnvbuildError, Fault, InputError, Unbuildable

_ERRORS = (BuildFailed, SignInPage, Unbuildable, InputError, Fault, EnvbuildError)
"""The errors that callers tell apart. Each comes before the one that it is derived from."""


class Settings(msgspec.Struct, kw_only=True):
    """What a worker needs to know of the user's machine."""

    variables: dict[str, str]
    """The variables for the worker's own environment."""
    download_variables: dict[str, str]
    """The variables for the worker's `Uv`."""
    certificates: bytes
    """The CAs that the user's machine trusts, as PEM."""


class WorkRequest(msgspec.Struct, kw_only=True):
    subcommand: str
    arguments: dict[str, Any]
    settings: Settings


class Note(msgspec.Struct, tag=True):
    text: str


class Detail(msgspec.Struct, tag=True):
    text: str


class Working(msgspec.Struct, tag=True):
    """The start of a `progress.working` block."""

    text: str
    slow: bool


class WorkingEnded(msgspec.Struct, tag=True):
    """The end of the `progress.working` block with this text."""

    text: str


class Download(msgspec.Struct, tag=True):
    """The announcement of a download. The worker then waits for a line. If the user declines, its input closes."""

    what: str
    size: int


class Data(msgspec.Struct, tag=True):
    """The header of a piece of output: `size` raw bytes follow the line."""

    size: int


class WorkResult(msgspec.Struct, tag=True):
    value: Any = None


class Failed(msgspec.Struct, tag=True):
    """The error that ended the work. `kind` is the name of its class."""

    kind: str
    message: str
    hint: str
    output: str = ""
    """What uv wrote about a build that failed."""

    @classmethod
    def of(cls, error: EnvbuildError) -> "Failed":
        kind = next(kind for kind in _ERRORS if isinstance(error, kind))
        return cls(kind.__name__, error.message, error.hint, error.output if isinstance(error, BuildFailed) else "")

    def error(self) -> EnvbuildError:
        if self.kind == BuildFailed.__name__:
            return BuildFailed(self.message, self.hint, self.output)
        return next((kind for kind in _ERRORS if kind.__name__ == self.kind), Fault)(self.message, self.hint)


Event = Note | Detail | Working | WorkingEnded | Download | Data | WorkResult | Failed


def as_line(message: object) -> bytes:
    return msgspec.json.encode(message, enc_hook=PurePath.as_posix) + b"\n"


def converted(value: Any, kind: Any) -> Any:
    """Returns a part of a message as a value of this type."""
    return msgspec.convert(value, kind, dec_hook=lambda _, path: Path(path))
