"""Setting a package's version in the text of a requirements file, and leaving all else as it was written."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from builder.model.versions import numbers

LAST_WITH_A_GPU_PACKAGE = (2, 10)

_EXTRAS = r"(?P<extras>(?:\[[^\]\n]*\])?)"
_CLAUSE = r"[ \t]*(?:[<>=!~]=|===|[<>=])[ \t]*[\w.*+!]+"
_VERSIONS = rf"(?P<versions>(?:[ \t]*\(?{_CLAUSE}(?:[ \t]*,{_CLAUSE})*\)?)?)"
_HASHES = r"(?P<hashes>(?:[ \t]*(?:\\\n)?[ \t]*--hash[ =]\S+)*)"


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    hashes: tuple[str, ...] = ()
    """Set only for a file that lists hashes."""

    @property
    def name_pattern(self) -> str:
        if self.name == "tensorflow":
            return r"(?P<name>(?i:(?:tensorflow|tf[-_]nightly)(?:[-_](?:gpu|cpu|intel|macos))?))"
        return f"(?P<name>(?i:{'[-_.]+'.join(map(re.escape, self.name.split('-')))}))"

    def name_for(self, written: str) -> str:
        """Keeps the user's spelling, unless it names a build of TensorFlow that has no such version."""
        is_gone = "gpu" in written.lower() and numbers(self.version)[:2] > LAST_WITH_A_GPU_PACKAGE
        return self.name if self.name == "tensorflow" and (is_gone or "nightly" in written) else written

    @property
    def hash_options(self) -> str:
        return "".join(f" \\\n    --hash=sha256:{digest}" for digest in self.hashes)


@dataclass(frozen=True)
class ListInFile:
    """The part of a file's text that lists its requirements, and how such a list is edited."""

    start: int
    end: int
    change: Callable[[str, Pin], tuple[str, int]]
    """Sets the version where the package is listed, and also returns in how many places."""
    add: Callable[[str, Pin], str]


def changed(path: Path, text: str, pin: Pin) -> str | None:
    """Returns the text with the package's version set, or None if the file does not list the package."""
    if not (found := _list_in(path, text)):
        return None
    edited, count = found.change(text[found.start : found.end], pin)
    return text[: found.start] + edited + text[found.end :] if count else None


def added(path: Path, text: str, pin: Pin) -> str | None:
    """Returns the text with the package added, or None if the file has no list that can be edited."""
    if not (found := _list_in(path, text)):
        return None
    return text[: found.start] + found.add(text[found.start : found.end], pin) + text[found.end :]


def _list_in(path: Path, text: str) -> ListInFile | None:
    suffix = path.suffix.lower()
    if path.name.lower() == "pipfile":
        return _table(text, "packages")
    if suffix == ".toml":
        return _strings(text, r"^\[project\](?:\n(?!\[).*)*?\ndependencies") or _table(text, "tool.poetry.dependencies")
    if suffix == ".py":
        variable = re.search(r"install_requires\s*=\s*([A-Za-z_]\w*)\s*[,)]", text)
        return _strings(text, rf"\b{variable[1]}" if variable else r"\binstall_requires|^# dependencies")
    if suffix == ".cfg":
        found = re.search(r"^install[_-]requires *=(?! *file:)(.*(?:\n[ \t]+.*)*)", text, re.MULTILINE)
        return ListInFile(*found.span(1), _change_line, _add_indented_line) if found else None
    if suffix in (".yml", ".yaml"):
        found = re.search(r"^dependencies:.*((?:\n(?:[ \t#-].*)?)+)", text, re.MULTILINE)
        return ListInFile(*found.span(1), _change_line, _add_to_pip_section) if found else None
    return ListInFile(0, len(text), _change_line, _add_line)


def _strings(text: str, name: str) -> ListInFile | None:
    """Finds the list of strings that is assigned to the name."""
    items = r"""(?:"[^"\n]*"|'[^'\n]*'|(?<=\S)[ \t]*#[^\n]*(?=\n)|[^\]"'])*"""
    found = re.search(rf"(?:{name})\s*=\s*\[({items})\]", text, re.MULTILINE)
    return ListInFile(*found.span(1), _change_string, _add_string) if found else None


def _table(text: str, name: str) -> ListInFile | None:
    found = re.search(rf"^\[{re.escape(name)}\].*((?:\n(?!\[).*)*)", text, re.MULTILINE)
    return ListInFile(*found.span(1), _change_key, _add_key) if found else None


def _change_line(text: str, pin: Pin) -> tuple[str, int]:
    def in_requirement(line: re.Match[str]) -> str:
        is_conda = re.match(r"\s*=[^=]", line["versions"])
        requirement = f"{pin.name_for(line['name'])}{line['extras']}{'=' if is_conda else '=='}{pin.version}"
        return line["lead"] + requirement + line["marker"] + (pin.hash_options if line["hashes"] else "")

    lead = r"^(?P<lead>[ \t]*(?:- +[\"']?(?:[\w-]+::)?)?)"
    marker = r"(?:=\w[\w.+]*)?(?P<marker>(?:[ \t]*;[^#\\\n]*?)?)"
    end = r"(?=[\"']?[ \t]*(?:#.*)?$)"
    requirement = lead + pin.name_pattern + _EXTRAS + _VERSIONS + marker + _HASHES + end
    text, count = re.subn(requirement, in_requirement, text, flags=re.MULTILINE)
    table_row = rf"^{pin.name_pattern}(?P<gap>[ \t]+)\d\S*"
    text, rows = re.subn(table_row, lambda row: row["name"] + row["gap"] + pin.version, text, flags=re.MULTILINE)
    return text, count + rows


def _add_line(text: str, pin: Pin) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    return f"{text}{pin.name}=={pin.version}{pin.hash_options}\n"


def _add_indented_line(text: str, pin: Pin) -> str:
    indent = re.search(r"\n([ \t]+)", text)
    return f"{text}\n{indent[1] if indent else '    '}{pin.name}=={pin.version}"


def _add_to_pip_section(text: str, pin: Pin) -> str:
    line = f"- {pin.name}=={pin.version}"
    if section := re.search(r"- pip:.*(?:\n[ \t]*(?:#.*)?)*?\n(?=([ \t]*)- )", text):
        return f"{text[: section.end()]}{section[1]}{line}\n{text[section.end() :]}"
    item = re.search(r"\n([ \t]*)- ", text)
    indent = item[1] if item else "  "
    return _after_last_line(text, f"{indent}- pip:\n{indent}  {line}")


def _change_string(text: str, pin: Pin) -> tuple[str, int]:
    def pinned(string: re.Match[str]) -> str:
        return f"{pin.name_for(string['name'])}{string['extras']}=={pin.version}"

    return re.subn(rf"""(?<=["']){pin.name_pattern}{_EXTRAS}{_VERSIONS}(?=[ \t]*["';])""", pinned, text)


def _add_string(text: str, pin: Pin) -> str:
    """Puts it first, on a line of its own if the list starts on a new line. A script block's lines start with #."""
    quote = "'" if "'" in text and '"' not in text else '"'
    string = f"{quote}{pin.name}=={pin.version}{quote},"
    if new_line := re.match(r"\n#?[ \t]*", text):
        return new_line[0] + string + text
    return f"{string} {text}" if text else string.removesuffix(",")


def _change_key(text: str, pin: Pin) -> tuple[str, int]:
    def pinned(entry: re.Match[str]) -> str:
        return f'{entry["lead"]}{pin.name_for(entry["name"])}{entry["rest"]}"=={pin.version}"'

    key = rf"""^(?P<lead>[ \t]*["']?){pin.name_pattern}(?P<rest>["']? *= *(?:\{{.*?\bversion *= *)?)["'][^"'\n]*["']"""
    return re.subn(key, pinned, text, flags=re.MULTILINE)


def _add_key(text: str, pin: Pin) -> str:
    return _after_last_line(text, f'{pin.name} = "=={pin.version}"')


def _after_last_line(text: str, line: str) -> str:
    end = len(text.rstrip())
    return f"{text[:end]}\n{line}{text[end:]}"
