"""The results folder. envbuild replaces only what it wrote itself, and what nobody has edited since."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from builder.model.errors import InputError
from builder.system import host
from builder.system.files import can_write_in, write_atomically

MANIFEST = ".envbuild-files.json"
REPORTS = ("report.html", "report.md")
TRIALS = "envbuild-trials"
ANSWER_LOCK = "answer.lock"
ANSWER_RECORD = "answer.json"
ANSWER_PINS = "pins.txt"
PATCH = "migrate.patch"
_RECORDS = (*REPORTS, PATCH, ANSWER_LOCK, ANSWER_RECORD, ANSWER_PINS, "sbom/")
"""These tell what happened, and stay true whatever is rendered later."""


class ResultsFolder:
    def __init__(self, path: Path, *, in_place_of: "ResultsFolder | None" = None) -> None:
        """`in_place_of` is the project's own results folder, if the user may not write there."""
        self.path = path.absolute()
        self.in_place_of = in_place_of

    def is_writable(self) -> bool:
        """A single run under sudo can leave the trials to root, in a folder that is the user's."""
        return can_write_in(self.path) and can_write_in(self.path / TRIALS)

    def to_read(self, name: str) -> "ResultsFolder":
        """Returns the folder in which to look for a file. The project's own counts until this one has the file."""
        original = self.in_place_of
        if original and os.access(original.path, os.R_OK | os.X_OK) and not (self.path / name).exists():
            return original
        return self

    def wrote(self, name: str) -> bool:
        """Tells whether the file is there just as envbuild wrote it."""
        file = self.path / name
        if not file.is_file() or file.is_symlink():
            return False
        return _digest(file.read_bytes()) in self._manifest().get(name, ())

    def claim(self, names: Iterable[str]) -> None:
        """Fails before any work is done if one of these files could not be written afterwards."""
        if os.path.isfile(self.path):
            raise InputError(f"{host.shown(self.path)} is a file.", "Give --out a folder.")
        if not self.is_writable():
            raise InputError(f"Cannot write in {host.shown(self.path)}.", "Give --out a folder that you may write in.")
        for name in names:
            if (self.path / name).exists() and not self.wrote(name):
                raise InputError(
                    f"{host.shown(self.path / name)} was not written by envbuild, or has been edited since.",
                    "Move it away, or choose another --out.",
                )

    def write(self, files: Mapping[str, str | bytes | Path], *, replace_all: bool = True) -> None:
        """Writes each text, or copies each file, under its name.

        With `replace_all`, the files that were rendered earlier go, since they would describe another environment.
        """
        self.claim(files)
        contents = {name: _bytes_of(content) for name, content in files.items()}
        before = self._manifest()
        after = {name: [_digest(data)] for name, data in contents.items()}
        for name, digests in before.items():
            if name.startswith(_RECORDS) or not replace_all:
                after.setdefault(name, digests)
        # Both versions count as ours until all is written, so that a crash in between locks nobody out.
        self._record({name: before.get(name, []) + after.get(name, []) for name in before | after})
        for name in before.keys() - after.keys():
            if self.wrote(name):
                (self.path / name).unlink()
        for name, content in files.items():
            write_atomically(self.path / name, contents[name])
            if isinstance(content, Path):
                # Windows could not replace a read-only copy later.
                (self.path / name).chmod(content.stat().st_mode | stat.S_IWUSR)
        self._record(after)

    def _manifest(self) -> dict[str, list[str]]:
        """Returns, for each file that envbuild wrote, the digests that it may have."""
        try:
            listed = dict(json.loads((self.path / MANIFEST).read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            return {}
        # What is listed may be deleted, so a name that leads out of the folder is ignored.
        return {name: digests for name, digests in listed.items() if ".." not in name and not name.startswith("/")}

    def _record(self, manifest: Mapping[str, list[str]]) -> None:
        write_atomically(self.path / MANIFEST, json.dumps(manifest, indent=1, sort_keys=True) + "\n")


def _bytes_of(content: str | bytes | Path) -> bytes:
    if isinstance(content, bytes):
        return content
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode(errors="backslashreplace")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # git may convert the line ends.
