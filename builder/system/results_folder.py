"""The results folder. envbuild replaces only what it wrote itself, and what nobody has edited since."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from builder.model.errors import InputError
from builder.system import host
from builder.system.files import write_atomically

MANIFEST = ".envbuild-files.json"
REPORTS = ("report.html", "report.md")
TRIALS = "envbuild-trials"
ANSWER_LOCK = "answer.lock"
ANSWER_RECORD = "answer.json"
_RECORDS = (*REPORTS, ANSWER_LOCK, ANSWER_RECORD, "sbom/")
"""These tell what happened, and stay true whatever is rendered later."""


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    def wrote(self, name: str) -> bool:
        file = self.path / name
        return file.is_file() and not file.is_symlink() and _digest(file.read_bytes()) in self._manifest().get(name, ())

    def claim(self, names: Iterable[str]) -> None:
        """Fails before any work is done if one of these files could not be written afterwards."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{host.shown(self.path)} is a file.", "Give --out a folder.")
        for name in names:
            if (self.path / name).exists() and not self.wrote(name):
                raise InputError(
                    f"{host.shown(self.path / name)} was not written by envbuild, or has been edited since.",
                    "Move it away, or choose another --out.",
                )

    def write(self, files: Mapping[str, str | Path], *, replace_all: bool = True) -> None:
        """With `replace_all`, the files that were rendered earlier go: they would describe another environment."""
        self.claim(files)
        data = {name: c.read_bytes() if isinstance(c, Path) else _encoded(c) for name, c in files.items()}
        before, after = self._manifest(), {name: [_digest(content)] for name, content in data.items()}
        for name, digests in before.items():
            if name.startswith(_RECORDS) or not replace_all:
                after.setdefault(name, digests)
        # Both versions count as ours until all is written, so that a crash in between locks nobody out.
        self._record({name: before.get(name, []) + after.get(name, []) for name in before | after})
        for name in before.keys() - after.keys():
            if self.wrote(name):
                (self.path / name).unlink()
        for name, content in files.items():
            write_atomically(self.path / name, data[name])
            if isinstance(content, Path):
                shutil.copymode(content, self.path / name)
        self._record(after)

    def _manifest(self) -> dict[str, list[str]]:
        with suppress(OSError, ValueError, TypeError):
            listed = dict(json.loads((self.path / MANIFEST).read_text(encoding="utf-8")))
            return {name: digests for name, digests in listed.items() if ".." not in name and name[0] != "/"}
        return {}

    def _record(self, manifest: Mapping[str, list[str]]) -> None:
        write_atomically(self.path / MANIFEST, json.dumps(manifest, indent=1, sort_keys=True) + "\n")


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # git may convert the line ends.
