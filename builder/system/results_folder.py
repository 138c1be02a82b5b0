"""The results folder. envbuild replaces only what it wrote itself, and what nobody has edited since."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from builder.model.errors import DISK_HINT, Fault, InputError
from builder.system import host
from builder.system.files import (
    DRAFT_PREFIX,
    can_write_in,
    remove_abandoned_drafts,
    remove_tree,
    replacing,
    write_atomically,
)
from builder.system.snapshots import FileSnapshot, LinkSnapshot, Snapshot

MANIFEST = ".envbuild-files.json"
REPORTS = ("report.html", "report.md")
TRIALS = "envbuild-trials"
CODE = "code"
"""The folder of the build context that holds a copy of the project."""
GITIGNORE = ".gitignore"
GITIGNORE_IN_CODE = f"{CODE}/{GITIGNORE}"
ANSWER_LOCK = "answer.lock"
ANSWER_RECORD = "answer.json"
ANSWER_PINS = "pins.txt"
PATCH = "migrate.patch"
_RECORDS = (*REPORTS, PATCH, ANSWER_LOCK, ANSWER_RECORD, ANSWER_PINS, "sbom/")
"""The files that tell what happened, and so stay true whatever is rendered later."""
_LITTER = ("__pycache__", ".DS_Store")
"""What other programs leave in the copy of the project, and can safely be removed."""
_PIECE_BYTES = 2**20


class ResultsFolder:
    def __init__(self, path: Path, *, in_place_of: "ResultsFolder | None" = None) -> None:
        """`in_place_of` is the project's own results folder, if the user may not write there."""
        self.path = path.absolute()
        self.in_place_of = in_place_of

    def is_writable(self) -> bool:
        # A single run under sudo can leave the trials' folder to root, inside a folder that is the user's.
        return can_write_in(self.path) and can_write_in(self.path / TRIALS)

    def to_read(self, name: str) -> "ResultsFolder":
        """Returns the folder in which to look for a file. The project's own counts until this one has the file."""
        original = self.in_place_of
        if original and os.access(original.path, os.R_OK | os.X_OK) and not (self.path / name).exists():
            return original
        return self

    def wrote(self, name: str) -> bool:
        """Tells whether the file is there just as envbuild wrote it."""
        return self._is_unchanged(name, self._manifest())

    def is_taken(self, name: str) -> bool:
        """Tells whether something of the user's has this name."""
        return os.path.lexists(self.path / name) and not self.wrote(name)

    def own_paths(self) -> list[Path]:
        """Returns the files that envbuild wrote here and nobody has edited since, and the copy of the project."""
        manifest = self._manifest()
        paths = [self.path / name for name in manifest if not _is_code(name) and self._is_unchanged(name, manifest)]
        return [*paths, self.path / CODE] if any(map(_is_code, manifest)) else paths

    def check(self, names: Iterable[str]) -> None:
        """Raises an error if one of these files could not be written. Call it before doing the work."""
        if os.path.isfile(self.path):
            raise InputError(f"{host.shown(self.path)} is a file.", "Give --out a folder.")
        if not self.is_writable():
            raise InputError(f"Cannot write in {host.shown(self.path)}.", "Give --out a folder that you may write in.")
        manifest = self._manifest()
        for name in names:
            if os.path.lexists(self.path / name) and not self._is_unchanged(name, manifest):
                raise InputError(
                    f"{host.shown(self.path / name)} was not written by envbuild, or has been edited since.",
                    "Move it away, or choose another --out.",
                )

    def claim(self, names: Iterable[str]) -> None:
        """Checks these files, and makes the folder for the trials. Call it before the first trial."""
        self.check(names)
        self._ignore_trials()

    def write(self, files: Mapping[str, str | bytes | Snapshot], *, replace_all: bool = True) -> None:
        """Writes each text, or copies each file or link, under its name.

        With `replace_all`, the files that were rendered earlier go, since they would describe another environment.
        """
        self.check(name for name in files if not _is_code(name))
        if any(map(_is_code, files)):
            self._check_code()
        contents = {name: _encoded(content) for name, content in files.items()}
        before = self._manifest()
        after = {name: [_digest(content)] for name, content in contents.items()}
        for name, digests in before.items():
            if name.startswith(_RECORDS) or not replace_all:
                after.setdefault(name, digests)
        # Both versions count as ours until all is written, so that a crash in between locks nobody out.
        self._write_manifest({name: before.get(name, []) + after.get(name, []) for name in before | after})
        remove_abandoned_drafts(self.path)
        if (self.path / TRIALS).is_dir():
            self._ignore_trials()
        self._remove(before.keys() - after.keys(), before)
        for name, content in contents.items():
            _write(self.path / name, content)
        self._write_manifest(after)

    def remove_code(self, *, keeping: Iterable[str]) -> None:
        """Removes from the copy of the project all that envbuild wrote there, except for these names."""
        manifest = self._manifest()
        if stale := set(filter(_is_code, manifest)) - {*keeping, GITIGNORE_IN_CODE}:
            self._remove(stale, manifest)
            self._write_manifest({name: digests for name, digests in manifest.items() if name not in stale})

    def _ignore_trials(self) -> None:
        """Gives the trials' folder a .gitignore of its own, so that the user's needs no line for it."""
        path = self.path / TRIALS / GITIGNORE
        if not os.path.lexists(path):
            _write(path, b"*\n")

    def _check_code(self) -> None:
        """Raises an error if the copy of the project has a file of the user's, and removes litter from it.

        `docker build` takes the whole copy, so nothing but envbuild's files may be in it.
        """
        if not _is_real_folder(self.path / CODE):
            self.check([CODE])
        found = list(_paths_below(self.path / CODE))
        files = [path for path in found if not (_is_litter(path) or _is_real_folder(path))]
        self.check(path.relative_to(self.path).as_posix() for path in files)
        _tidy(found)

    def _remove(self, names: Iterable[str], manifest: Mapping[str, list[str]]) -> None:
        ours = [name for name in names if self._is_unchanged(name, manifest)]
        for name in ours:
            (self.path / name).unlink(missing_ok=True)
        if any(map(_is_code, manifest)):
            _tidy([*_paths_below(self.path / CODE), self.path / CODE])

    def _is_unchanged(self, name: str, manifest: Mapping[str, list[str]]) -> bool:
        path = self.path / name
        digests = manifest.get(name)
        if not digests:
            return False
        if path.is_symlink():
            return _digest(LinkSnapshot(os.readlink(path).replace(os.sep, "/"))) in digests
        return path.is_file() and any(digest in digests for digest in _digests_of_file(path))

    def _manifest(self) -> dict[str, list[str]]:
        """Returns, for each file that envbuild wrote, the digests that it may have."""
        try:
            listed = dict(json.loads((self.path / MANIFEST).read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            return {}
        # What is listed may be deleted, so a name that leads out of the folder is ignored.
        return {name: digests for name, digests in listed.items() if _stays_inside(name)}

    def _write_manifest(self, manifest: Mapping[str, list[str]]) -> None:
        write_atomically(self.path / MANIFEST, json.dumps(manifest, indent=1, sort_keys=True) + "\n")


def _stays_inside(name: str) -> bool:
    path = PurePath(name)
    return not path.anchor and ".." not in path.parts


def _is_code(name: str) -> bool:
    return name.startswith(f"{CODE}/")


def _is_litter(path: Path) -> bool:
    return path.name in _LITTER or path.name.startswith(DRAFT_PREFIX)


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _paths_below(folder: Path) -> Iterator[Path]:
    """Yields every path below the folder, contents before their folder. It enters no link and no litter."""
    for path in folder.iterdir() if _is_real_folder(folder) else ():
        if not _is_litter(path):
            yield from _paths_below(path)
        yield path


def _tidy(paths: Iterable[Path]) -> None:
    """Removes the litter and the empty folders among these."""
    for path in paths:
        if not _is_real_folder(path):
            if _is_litter(path):
                path.unlink(missing_ok=True)
        elif _is_litter(path):
            remove_tree(path)
        else:
            with suppress(OSError):
                path.rmdir()


def _encoded(content: str | bytes | Snapshot) -> bytes | Snapshot:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def _write(path: Path, content: bytes | Snapshot) -> None:
    try:
        if isinstance(content, LinkSnapshot):
            _write_link(path, content)
        elif isinstance(content, FileSnapshot):
            with replacing(path) as file:
                file.writelines(content.read())
            path.chmod(content.mode & 0o777 | stat.S_IWUSR)  # Windows could not replace a read-only copy later.
        else:
            write_atomically(path, content)
    except OSError as error:
        raise Fault(f"Cannot write {host.shown(path)}: {error.strerror}.", DISK_HINT) from None


def _write_link(path: Path, link: LinkSnapshot) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    try:
        path.symlink_to(PurePath(link.target), target_is_directory=link.is_to_folder)
    except OSError as error:
        hint = "List the link in .dockerignore, or choose another --out. Windows allows links in Developer Mode."
        raise InputError(f"Cannot make the link {host.shown(path)}: {error.strerror}.", hint) from None


def _digest(content: bytes | Snapshot) -> str:
    if isinstance(content, FileSnapshot):
        return content.sha256
    if isinstance(content, LinkSnapshot):
        return f"link to {content.target}"
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _digests_of_file(path: Path) -> Iterator[str]:
    """Yields the digest of the file as it is, and then with plain line ends, since git may convert those."""
    for line_end in (b"\r\n", b"\n"):
        checksum = hashlib.sha256()
        held_back = b""
        with path.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                piece = held_back + piece
                held_back = b"\r" if piece.endswith(b"\r") else b""
                checksum.update(piece.removesuffix(held_back).replace(b"\r\n", line_end))
        checksum.update(held_back)
        yield checksum.hexdigest()
