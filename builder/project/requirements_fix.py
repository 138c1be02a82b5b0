"""An answer as a change to the user's own requirements files."""

import codecs
import difflib
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.redaction import without_credentials
from builder.project import requirements_edits as edits
from builder.project.formats import read_needs
from builder.project.formats.script_block import read_script_block
from builder.project.needs import Needs
from builder.project.requirements_edits import Pin
from builder.system import host
from builder.system.files import encoding_of, read_bytes, write_atomically

_SOURCE_OF_LOCK = {
    "poetry.lock": "pyproject.toml",
    "uv.lock": "pyproject.toml",
    "pylock.toml": "pyproject.toml",
    "pipfile.lock": "Pipfile",
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class TextFile:
    """A file of the user's that is written back with its own encoding, line ends and permissions."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_bytes(path) if path.exists() else b""
        self._mark = next((mark for mark in _BYTE_ORDER_MARKS if data.startswith(mark)), b"")
        self._encoding = _BYTE_ORDER_MARKS.get(self._mark) or encoding_of(data).removesuffix("-sig")
        text = data.removeprefix(self._mark).decode(self._encoding, errors="surrogateescape")
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._before = text.replace("\r\n", "\n")
        self.text = self._before

    @property
    def diff(self) -> str:
        name = host.relative(self.path).as_posix()
        before, after = self._before.splitlines(), self.text.splitlines()
        lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", lineterm="")
        return without_credentials("".join(f"{line}\n" for line in lines))

    def write(self) -> None:
        data = self.text.replace("\n", self._line_end).encode(self._encoding, errors="surrogateescape")
        target = self.path.resolve()
        mode = target.stat().st_mode if target.exists() else None
        write_atomically(target, self._mark + data)
        if mode is not None:
            target.chmod(mode)


@dataclass
class RequirementsFix:
    files: list[TextFile] = field(default_factory=list)
    """Those that change."""
    remarks: list[str] = field(default_factory=list)
    """What the user still has to do."""

    @property
    def diff(self) -> str:
        return "".join(file.diff for file in self.files)

    def write(self) -> None:
        for file in self.files:
            file.write()


def requirements_fix(needs: Needs | None, lock: Lock, wanted: Collection[str], *, new_file: Path) -> RequirementsFix:
    """Pins the `wanted` packages as in the lock, and any other whose listed versions leave out the lock's.

    `new_file` is proposed for a project that has no requirements.
    """
    fix = RequirementsFix()
    if needs and (source := _SOURCE_OF_LOCK.get(needs.files[0].name.lower())):
        tool_lock = needs.files[0]
        fix.remarks.append(f"{tool_lock} is its own tool's to write: update it after changing {source}.")
        if not tool_lock.with_name(source).is_file():
            return fix
        needs = read_needs(tool_lock.with_name(source))
    files = [TextFile(path) for path in (needs.files if needs else [new_file])]
    for pin in _pins(needs or Needs(""), lock, wanted):
        if not _set_pin(files, pin):
            fix.remarks.append(f"Add {pin.name}=={pin.version} by hand: envbuild cannot edit {files[0].path}.")
    fix.files = [file for file in files if file.diff]
    return fix


def _pins(needs: Needs, lock: Lock, wanted: Collection[str]) -> list[Pin]:
    python = lock.python.version
    versions = lock.environment.packages
    names = set(wanted)
    for listed in (*needs.listed, *needs.constraints):
        version = versions.get(listed.name)
        if version and listed.applies(python) and not listed.requirement.specifier.contains(version, prereleases=True):
            names.add(listed.name)
    if needs.hashes and names:  # pip then insists that every package is listed.
        names |= versions.keys() - needs.names - {lock.tensorflow_package.name}
    pins = []
    for package in lock.packages:
        if package.name in names and not package.source:
            hashes = tuple(file.sha256 for file in package.files) if needs.hashes else ()
            pins.append(Pin(package.name, package.version, hashes))
    return pins


def _set_pin(files: list[TextFile], pin: Pin) -> bool:
    """Changes the package's line in each file that has one, or else adds one to the first file that takes it."""
    is_listed = False
    for file in files:
        text = edits.changed(file.path, file.text, pin)
        if text and _is_sound(file, text, pin):
            file.text, is_listed = text, True
    if is_listed:
        return True
    for file in files:
        text = edits.added(file.path, file.text, pin)
        if text and _is_sound(file, text, pin):
            file.text = text
            return True
    return False


def _is_sound(file: TextFile, edited: str, pin: Pin) -> bool:
    """Reads an edited file back: it must hold the pin, and all else as before. A plain list needs no such check."""
    if file.path.suffix.lower() not in (".toml", ".py", ".cfg", ".yml", ".yaml") and file.path.name != "Pipfile":
        return True
    try:
        before, after = _read_back(file.path.name, file.text), _read_back(file.path.name, edited)
    except InputError:
        return False
    if after.unread or before.names - {pin.name} != after.names - {pin.name}:
        return False
    lines = after.tensorflow if pin.name == "tensorflow" else [line for line in after.listed if line.name == pin.name]
    return bool(lines) and all(line.requirement.specifier.contains(pin.version, prereleases=True) for line in lines)


def _read_back(name: str, text: str) -> Needs:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, name)
        copy.write_text(text, encoding="utf-8", errors="replace")
        return read_script_block(copy) or read_needs(copy)
