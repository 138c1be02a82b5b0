"""Receiving the files that a trial wrote in a container that shares no folder with us."""

import base64
from contextlib import suppress
from pathlib import Path
from typing import Any

from builder.model.progress import Progress
from builder.runtime.listener import Listener
from builder.runtime.workspace import KEPT_BYTES, KEPT_FILES


class ListenerForFiles(Listener):
    """Takes the events of probe/send_written.py too. They come from the script's container, so it checks them."""

    def __init__(self, progress: Progress, destination: Path) -> None:
        super().__init__(progress)
        self._destination = destination.resolve()
        self._room = KEPT_BYTES
        self._begun: set[Path] = set()

    def take(self, event: dict[str, Any]) -> None:
        if event["event"] == "written":
            self._keep(event["path"], base64.b64decode(event["data"]))
        else:
            super().take(event)

    def _keep(self, name: str, piece: bytes) -> None:
        path = (self._destination / name).resolve()
        mode = "ab" if path in self._begun else "wb"
        self._begun.add(path)
        self._room -= len(piece)
        if self._room < 0 or len(self._begun) > KEPT_FILES or self._destination not in path.parents:
            return
        with suppress(OSError):  # Windows refuses some names.
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode) as file:
                file.write(piece)
