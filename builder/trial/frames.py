"""Finding the user's own line in Python stacks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from builder.model.trial import Location

Stack = Sequence[Sequence[Any]]
"""File, line and function of each frame, outermost first."""
Locate = Callable[[str, int], Location | None]
"""Gives None for a file that is not the user's."""

_DUMPED_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
# AutoGraph and tf.data put the frames that matter into the message, in one of two formats.
_QUOTED_FRAME = re.compile(r'File "([^"\n]+)", line (\d+), in (\S+)|^ +(\S[^\n:]*\.py):(\d+) (\S+)', re.MULTILINE)
_ESCAPED = re.compile(r"\\x([0-9a-f]{2})|\\u([0-9a-f]{4})|\\U([0-9a-f]{8})")
_FRAMEWORK = re.compile(r"site-packages/(tensorflow|keras|tf_keras)")


@dataclass(frozen=True)
class Thread:
    stack: Stack
    current: bool = False


def dumped_threads(dump: str) -> list[Thread]:
    """From faulthandler's output, which lists the main thread last."""
    parts = re.split(r"^(Current thread|Thread) 0x.*$", dump, flags=re.MULTILINE)
    return [
        Thread([(_unescaped(f), int(n), name) for f, n, name in _DUMPED_FRAME.findall(text)][::-1], kind != "Thread")
        for kind, text in zip(parts[1::2], parts[2::2], strict=True)
    ]


def quoted_frames(message: str) -> Stack:
    rows = ([part for part in found if part] for found in _QUOTED_FRAME.findall(message))
    return [(file, int(line), function) for file, line, function in rows]


def innermost(stack: Stack, locate: Locate) -> Location | None:
    return next(iter(_own(stack, locate)[::-1]), None)


def most_repeated(stack: Stack, locate: Locate) -> Location | None:
    """Where a recursion happens to hit its limit varies; the line that recurses does not."""
    return next((location for location, _ in Counter(_own(stack, locate)).most_common(1)), None)


def awaited(threads: Sequence[Thread], locate: Locate) -> tuple[Location | None, bool]:
    """The line that a stalled script waits for, and whether it is in a thread that feeds training."""
    own = [thread.stack for thread in threads if innermost(thread.stack, locate)]
    if not own:
        return None, False
    *others, main = own
    for stack in others:
        first_own = next(n for n, (file, line, _) in enumerate(stack) if locate(file, line))
        if any(_FRAMEWORK.search(file) for file, _, _ in stack[:first_own]):
            return innermost(stack, locate), True
    waits_for_thread = main[-1][0].endswith(("/threading.py", "/queue.py"))
    return innermost(others[0] if waits_for_thread and len(others) == 1 else main, locate), False


def formatted(threads: Sequence[Thread]) -> str:
    blocks = (
        "\n".join(
            [f"Thread {number} (innermost call last):", *(f'  File "{f}", line {n} in {c}' for f, n, c in t.stack)]
        )
        for number, t in enumerate(threads[::-1], 1)
        if t.stack
    )
    return "\n\n".join(blocks)


def _own(stack: Stack, locate: Locate) -> list[Location]:
    return [location for file, line, _ in stack if line and (location := locate(file, line))]


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[found.lastindex or 0], 16)), text)
