"""Reading the two streams of the probe's supervisor, in whatever pieces they arrive."""

import json
from collections.abc import Callable
from typing import Any

from builder.model.errors import Fault
from builder.runtime.facts import Facts, read_facts
from builder.runtime.output_log import OutputLog
from builder.system import progress

QUOTED_BYTES = 600
"""This much of the last output is quoted if the supervisor never reports."""


class Listener:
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
        if event["event"] == "end":
            self._facts = read_facts(event)
        elif event["event"] == "refused":
            self.refused = event["paths"]
        elif event["steps"]:
            progress.detail(f"{event['steps']} steps")

    def facts(self) -> Facts:
        """Returns the supervisor's report, once both streams have ended."""
        if self._facts is None:
            said = self._last_output.decode(errors="replace").strip()
            raise Fault(
                f"The trial was ended from outside before it could report. Its last output: {said or 'none'}",
                "Check that the engine is up and that memory and disk are not full, then run the same command again.",
            )
        return self._facts
