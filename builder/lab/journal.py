"""The trial log: one line of JSON for each finished trial, only ever appended to. docs/formats.md describes it."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from builder.errors import InputError
from builder.files import write_atomically
from builder.trial.model import Trial

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Entry:
    key: str
    purpose: str
    environment: dict[str, Any]
    trial: Trial
    baseline_step_time: float | None = None
    """That of the good environment, run in turns with this one."""


class Journal:
    def __init__(self, folder: Path, *, installed: Iterable[str]) -> None:
        """`installed` lists the TensorFlow releases in the store, and counts only for a new log."""
        self.folder = folder
        self._path = folder / "trials.jsonl"
        if not self._path.exists():
            write_atomically(self._path, json.dumps({"format": FORMAT, "installed": sorted(installed)}) + "\n")
        header, *lines = self._path.read_text(encoding="utf-8", errors="replace").split("\n")
        self.installed = set(self._header(header)["installed"])
        self._entries = {entry.key: entry for entry in map(_entry, lines) if entry}
        self._torn = bool(lines and lines[-1])

    def get(self, key: str) -> Entry | None:
        return self._entries.get(key)

    def append(self, entry: Entry) -> None:
        with self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.write("\n" * self._torn + json.dumps(asdict(entry)) + "\n")
            file.flush()
            os.fsync(file.fileno())
        self._torn = False
        self._entries[entry.key] = entry

    def _header(self, line: str) -> dict[str, Any]:
        try:
            header = dict(json.loads(line))
            newer = header["format"] > FORMAT
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self._path} is not a trial log.", "Start over with --fresh.") from None
        if newer:
            message = f"{self._path} has format {header['format']}, and this envbuild reads up to {FORMAT}."
            raise InputError(message, "Upgrade envbuild, or choose another --out.")
        return header


def _entry(line: str) -> Entry | None:
    """None for a line that a crash cut short: its trial runs again."""
    try:
        row = json.loads(line)
    except ValueError:
        return None
    return Entry(**row | {"trial": Trial.from_json(row["trial"])})
