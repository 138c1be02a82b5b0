"""Lists of packages as text: requirements files, and what `pip freeze`, `pip list` and `conda list` print."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from builder.errors import InputError
from builder.files import read_text
from builder.project import manifests
from builder.project.needs import Needs, parse_requirement
from builder.project.packages import known_packages

MAX_INCLUDE_DEPTH = 10
MAX_LINES = 20_000

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
_TABLE_ROW = re.compile(r"([A-Za-z_][\w.-]*)\s+(\d[\w.!+-]*)(?:\s+(\S.*))?")
_CONDA_EXPORT = re.compile(r"([\w.-]+)=(\d[\w.!+]*)=(\w[\w.+]*)")
_TABLE_FURNITURE = re.compile(r"(?i)package\s+version\b.*|[-\s]{5,}|\[notice\].*|warning: .*|you should consider up.*")
_TYPED_BY_HAND = str.maketrans("\u00a0\u3000\u201c\u201d\u2018\u2019\uff1d", "  \"\"''=", "\u200b")
_HARMLESS_OPTIONS = ("--require-hashes", "--prefer-binary", "--only-binary", "--no-binary", "--pre", "--use-feature")


def read_needs(path: Path) -> Needs:
    needs = Needs(str(path))
    if path.suffix.lower() in (".yml", ".yaml"):
        Reader(needs).read_lines(manifests.read_environment(path, needs), path)
    elif path.suffix.lower() == ".toml":
        manifests.read_pyproject(path, needs)
    else:
        Reader(needs).read(path)
    return needs


def read_named_needs(path: Path) -> Needs:
    """For a file that the user named. An empty one is a failed export, and must not pass for their environment."""
    if not read_text(path).strip():
        raise InputError(f"{path} is empty.", "Write it again, with `pip freeze` or `conda env export`.")
    return read_needs(path)


class Reader:
    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self._reading: list[Path] = []
        self._done: set[tuple[Path, bool]] = set()
        self._lines = 0

    def read(self, path: Path, *, constraints: bool = False) -> None:
        if (path.resolve(), constraints) not in self._done:
            text = read_text(path)
            if text.lstrip().startswith("{") and '"format"' in text:
                raise InputError(f"{path} looks like a lock, not a list of requirements.", "Pass it with --lock.")
            self._reading.append(path.resolve())
            self.read_lines(
                list(_logical_lines(text)), path, constraints=constraints, conda="# packages in env" in text
            )
            self._done.add((self._reading.pop(), constraints))

    def read_lines(
        self, lines: list[tuple[int, str]], path: Path, *, constraints: bool = False, conda: bool = False
    ) -> None:
        self._lines += len(lines)
        if self._lines > MAX_LINES:
            raise InputError(
                f"{path} brings the requirements over {MAX_LINES} lines.", "Check that it is the right file."
            )
        for number, line in lines:
            where = f"{path}:{number}"
            if _TABLE_FURNITURE.fullmatch(line):
                continue
            if option := _OPTION.fullmatch(line):
                self._option(option[1], option[2].strip("\"'"), path, where)
            elif constraints:
                self._needs.constraints.append(str(parse_requirement(line, where)))
            elif row := _TABLE_ROW.fullmatch(line) or _CONDA_EXPORT.fullmatch(line):
                self._row(row[1], row[2], row[3] or "", where, conda=conda)
            else:
                self._requirement(line, path, where)

    def _row(self, name: str, version: str, rest: str, where: str, *, conda: bool) -> None:
        is_channel = re.search(r"pkgs/\w+$|://", rest)
        if re.search(r"[/\\]", rest) and not is_channel:  # `pip list` gives the folder of an editable project.
            self._needs.left_out.append(name)
        elif (conda or rest) and not re.search(r"pypi|<pip>", rest):
            self._needs.add_conda(name, f"=={version}", where)
        else:
            self._needs.add(f"{name}=={version}", where)

    def _option(self, option: str, value: str, path: Path, where: str) -> None:
        if option in ("-r", "--requirement", "-c", "--constraint"):
            self._include(path.parent / value.replace("\\", "/"), where, constraints=option in ("-c", "--constraint"))
        elif option in ("-e", "--editable"):
            self._requirement(value, path, where)
        elif option in ("-i", "--index-url"):
            self._needs.index_url = value
        elif option == "--extra-index-url":
            self._needs.extra_index_urls.append(value)
        elif option in ("-f", "--find-links", "--no-index", "--trusted-host"):
            self._needs.notes.append(f"{where}: {option} is ignored; packages come from the index, checked by hash.")
        elif option not in _HARMLESS_OPTIONS:
            raise InputError(f"{where}: unknown option {option}.", "Remove it, or correct its spelling.")

    def _include(self, path: Path, where: str, *, constraints: bool) -> None:
        if path.resolve() in self._reading or len(self._reading) >= MAX_INCLUDE_DEPTH:
            raise InputError(
                f"{where}: the includes go round in a circle, or over {MAX_INCLUDE_DEPTH} deep.", "Remove this include."
            )
        if not path.is_file():
            raise InputError(f"{where}: the included file {path} does not exist.", "Correct the path.")
        self.read(path, constraints=constraints)

    def _requirement(self, line: str, path: Path, where: str) -> None:
        hashes = set(re.findall(r"--hash[ =]sha256:(\w+)", line))
        line = re.sub(r"\s+--hash[ =]\S+", "", line)
        if re.match(r"\.|/|[A-Za-z]:[\\/]", line) or (line.endswith(".whl") and "://" not in line):
            self._local(line, path, where)
        elif built := re.fullmatch(r"([\w.-]+)(?:\[.*\])?\s*@\s*(file:.*)", line):
            self._built_elsewhere(built[1], built[2], where)
        elif re.match(r"(git\+)?\w+://", line):
            self._needs.add(_named(line, where), where)
        elif hashes:
            self._needs.hashes[self._needs.add(line, where)] = hashes
        else:
            self._needs.add(line, where)

    def _local(self, line: str, path: Path, where: str) -> None:
        if line.endswith(".whl"):
            return self._built_elsewhere(re.split(r"[\\/]", line)[-1].split("-")[0], line, where)
        place, _, extras = line.rstrip("]").partition("[")
        folder = (path.parent / place.replace("\\", "/")).resolve()
        if not folder.is_dir():
            raise InputError(f"{where}: the folder {place} does not exist here.", "Give a path relative to this file.")
        self._needs.code_folders.append(folder / "src" if (folder / "src").is_dir() else folder)
        if (folder / "pyproject.toml").is_file():
            return manifests.read_pyproject(
                folder / "pyproject.toml", self._needs, extras=re.findall(r"[\w-]+", extras)
            )
        return self._needs.notes.append(f"{where}: only pyproject.toml is read for a local package's own requirements.")

    def _built_elsewhere(self, name: str, location: str, where: str) -> None:
        """`pip freeze` names the machine that built a conda package, and gives its version only in a wheel's name."""
        try:
            version = parse_wheel_filename(re.split(r"[\\/]", unquote(location.split("#")[0]))[-1])[1]
            self._needs.add(f"{name}=={version}", where)
        except InvalidWheelFilename:
            if canonicalize_name(name) in known_packages():
                self._needs.add(name, where)
            elif re.fullmatch(r"(?i)tensorflow([-_]gpu)?", name):
                self._needs.unversioned_tensorflow = where
            else:
                self._needs.left_out.append(name)


def _named(url: str, where: str) -> str:
    egg = re.search(r"[#&]egg=([\w.-]+)", url)
    named = egg or re.search(r"/([\w.]+)-[^/]+\.whl", url) or re.match(r"git\+.*/([\w.-]+?)(\.git)?(@[^/]*)?$", url)
    if not named:
        raise InputError(f"{where}: this address names no package.", "Write it as `name @ address`.")
    return f"{named[1]} @ {url.replace(egg[0], '').replace('&', '#', 1) if egg else url}"


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    pending, first = "", 0
    for number, raw in enumerate([*text.translate(_TYPED_BY_HAND).split("\n"), ""], 1):
        line = re.sub(r"(^|\s)#.*", "", raw).strip()
        first = first or number
        if line.endswith("\\"):
            pending += line[:-1]
            continue
        if whole := (pending + line).strip():
            yield first, re.sub(r"\$\{([A-Z0-9_]+)\}", lambda found: os.environ.get(found[1], found[0]), whole)
        pending, first = "", 0
