"""Reading what the probe's supervisor sends: its events, and the script's output, which is kept in bounded memory."""

import json
from collections.abc import Callable
from typing import Any

from builder.model.errors import Fault
from builder.runtime.facts import Facts, read_facts
from builder.system import progress

QUOTED_BYTES = 600
"""How much of the last output is quoted if the supervisor never reports."""
LOG_BYTES = 2**19
"""How much of a log's start is kept, and how much of its end."""


class OutputLog:
    """The start and the end of a script's output."""

    def __init__(self, on_start: Callable[[], None] = lambda: None, on_rest: Callable[[], None] = lambda: None) -> None:
        self.on_rest = on_rest
        self._on_start = on_start
        self._start = bytearray()
        self._end = bytearray()
        self._size = 0

    def begin(self) -> None:
        """Marks the start of the script. A runtime may start it again, and then only the last run's output counts."""
        self._start.clear()
        self._end.clear()
        self._size = 0
        self._on_start()

    def write(self, data: bytes) -> None:
        progress.output(data)
        self._size += len(data)
        room = LOG_BYTES - len(self._start)
        self._start += data[:room]
        self._end += data[room:]
        del self._end[:-LOG_BYTES]

    def text(self) -> str:
        left_out = self._size - len(self._start) - len(self._end)
        gap = f"\n[{left_out} bytes left out]\n".encode() if left_out else b""
        return (self._start + gap + self._end).decode(errors="replace")


class Listener:
    """The receiver of the supervisor's two streams during one run."""

    def __init__(self, log: OutputLog, watch_output: Callable[[bytes], None] = lambda _: None) -> None:
        self.refused: list[str] = []
        """The paths at which the probe's write guard saw a write refused."""
        self._log = log
        self._watch_output = watch_output
        self._unfinished_line = b""
        self._last_output = b""
        self._facts: Facts | None = None
        log.begin()

    def output(self, data: bytes) -> None:
        """Takes a piece of the supervisor's standard error, which carries all that the script prints."""
        self._last_output = (self._last_output + data[-QUOTED_BYTES:])[-QUOTED_BYTES:]
        self._watch_output(data)
        self._log.write(data)

    def events(self, data: bytes) -> None:
        """Takes a piece of the supervisor's standard output, which carries one line of JSON for each event."""
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        for line in lines:
            self.take(json.loads(line))

    def take(self, event: dict[str, Any]) -> None:
        """Handles one event: the final report, the refused writes, a rest, or the count of steps."""
        if event["event"] == "end":
            self._facts = read_facts(event)
        elif event["event"] == "refused":
            self.refused = event["paths"]
        elif event["event"] == "resting":
            self._log.on_rest()
        elif event["steps"]:
            progress.detail(f"{event['steps']} steps")

    def facts(self) -> Facts:
        """Returns the supervisor's report, once both streams have ended."""
        if self._facts is None:
            last_output = self._last_output.decode(errors="replace").strip()
            raise Fault(
                f"The trial was ended from outside before it could report. Its last output: {last_output or 'none'}",
                "Check that the engine is up and that memory and disk are not full, then run the same command again.",
            )
        return self._facts
