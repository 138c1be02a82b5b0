"""Lists of packages as text: requirements files, and what `pip freeze`, `pip list` and `conda list` print."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from builder.catalog.packages import known_packages, version_in_wheel_name
from builder.model.errors import InputError
from builder.project.formats.local_package import package_files, read_package_file
from builder.project.formats.package_file import PackageFile
from builder.project.markers import is_for_another_platform
from builder.project.needs import Needs, parse_range
from builder.system import url_variables
from builder.system.files import read_text

MAX_INCLUDE_DEPTH = 10
MAX_LINES = 20_000

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
_TABLE_ROW = re.compile(r"([A-Za-z_][\w.-]*)\s+(\d[\w.!+-]*)(?:\s+(\S.*))?")
_CONDA_EXPORT = re.compile(r"([\w.-]+)=(\d[\w.!+]*)=(\w[\w.+]*)")
_TABLE_FURNITURE = re.compile(r"(?i)package\s+version\b.*|[-\s]{5,}|\[notice\].*|warning: .*|you should consider up.*")
_TYPED_BY_HAND = str.maketrans("\u00a0\u3000\u201c\u201d\u2018\u2019\uff1d", "  \"\"''=", "\u200b")
_HARMLESS_OPTIONS = ("--require-hashes", "--prefer-binary", "--only-binary", "--no-binary", "--pre", "--use-feature")


class Reader:
    """Adds the lines of requirements files to a project's needs. The other formats are turned into such lines."""

    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self._reading: list[Path] = []
        self._done: set[tuple[Path, bool]] = set()
        self._lines = 0
        self._packages: set[tuple[Path, str]] = set()
        self._setup_files: list[tuple[Path, list[str]]] = []

    def read(self, path: Path, *, constraints: bool = False) -> None:
        if (path.resolve(), constraints) not in self._done:
            text = read_text(path)
            if text.lstrip().startswith("{") and '"format"' in text:
                raise InputError(f"{path} looks like a lock, not a list of requirements.", "Pass it with --lock.")
            self._reading.append(path.resolve())
            self.read_lines(list(logical_lines(text)), path, constraints=constraints, conda="# packages in env" in text)
            self._done.add((self._reading.pop(), constraints))

    def read_lines(
        self, lines: list[tuple[int, str]], path: Path, *, constraints: bool = False, conda: bool = False
    ) -> None:
        """Each line comes with its number, which is 0 where the format does not tell."""
        if path not in self._needs.files:
            self._needs.files.append(path)
        self._lines += len(lines)
        if self._lines > MAX_LINES:
            raise InputError(
                f"{path} brings the requirements over {MAX_LINES} lines.", "Check that it is the right file."
            )
        for number, line in lines:
            where = f"{path}:{number}" if number else str(path)
            if _TABLE_FURNITURE.fullmatch(line):
                continue
            if option := _OPTION.fullmatch(line):
                self._option(option[1], option[2].strip("\"'"), path, where)
            elif constraints:
                self._needs.add_constraint(line, where)
            elif row := _TABLE_ROW.fullmatch(line) or _CONDA_EXPORT.fullmatch(line):
                self._row(row[1], row[2], row[3] or "", where, conda=conda)
            else:
                self._requirement(line, path, where)

    def read_package(self, package: PackageFile, extras: Sequence[str] = ()) -> None:
        """Adds what `pip install` of the package would install, with these extras."""
        self.read_lines([(0, line) for line in package.lines_with(extras)], package.path)
        self._needs.python_range &= parse_range(package.python_range, str(package.path))
        self._add_optional_tensorflow(package)
        if package.unread:
            self._needs.unread.append(f"{package.path} {package.unread}.")

    def read_setup_files(self) -> None:
        """Adds the setup.py and setup.cfg of each `-e` folder. They come last, so that the list's own pins win."""
        for file, extras in self._setup_files:
            own = Needs(str(file))
            reader = Reader(own)
            reader._packages = self._packages
            reader.read_package(read_package_file(file), extras)
            self._needs.fill_from(own)

    def _add_optional_tensorflow(self, package: PackageFile) -> None:
        """Many libraries name TensorFlow only in an extra, so that their users can choose its CPU or GPU build."""
        for name in sorted(package.extras, key=is_for_another_platform):
            if any(line.requirement.specifier for line in self._needs.optional_tensorflow):
                return
            lines = [(0, line) for line in package.extras[name] if not line.startswith(("-e", "."))]
            extra = Needs(self._needs.came_from)
            with suppress(InputError):  # Nobody asked for this extra, so its faults do not matter.
                Reader(extra).read_lines(lines, package.path)
            self._needs.optional_tensorflow = extra.tensorflow or self._needs.optional_tensorflow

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
        elif option in ("-e", "--editable") and re.search(r"://|@|\$\{", value):
            self._requirement(value, path, where)
        elif option in ("-e", "--editable"):
            self._local(value.removeprefix("file:"), path, where)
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
        if not os.path.isfile(path):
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
        elif re.match(r"(git\+)?\$\{", line):
            self._needs.add(_named(url_variables.expanded(line), where).partition(" @ ")[0] + f" @ {line}", where)
        elif hashes:
            self._needs.hashes[self._needs.add(line, where)] = hashes
        else:
            self._needs.add(line, where)

    def _local(self, line: str, path: Path, where: str) -> None:
        if line.endswith(".whl"):
            self._built_elsewhere(re.split(r"[\\/]", line)[-1].split("-")[0], line, where)
            return
        place, _, extras = line.rstrip("]").partition("[")
        folder = path.parent / place.replace("\\", "/")
        if not os.path.isdir(folder):
            raise InputError(f"{where}: the folder {place} does not exist here.", "Give a path relative to this file.")
        if (folder.resolve(), extras) in self._packages:
            return  # A setup.py may read the very file that lists it.
        self._packages.add((folder.resolve(), extras))
        self._needs.local_packages.append(folder.resolve())
        asked = re.findall(r"[\w-]+", extras)
        for file in package_files(folder):
            if file.suffix == ".toml":
                self.read_package(read_package_file(file), asked)
            else:
                self._setup_files.append((file, asked))

    def _built_elsewhere(self, name: str, location: str, where: str) -> None:
        """`pip freeze` names the machine that built a conda package, and gives its version only in a wheel's name."""
        if version := version_in_wheel_name(location):
            self._needs.add(f"{name}=={version}", where)
        elif canonicalize_name(name) in known_packages():
            self._needs.add(name, where, from_table=True)
        elif re.fullmatch(r"(?i)tensorflow([-_]gpu)?", name):
            self._needs.unversioned_tensorflow = where
        else:
            self._needs.left_out.append(canonicalize_name(name))


def _named(url: str, where: str) -> str:
    egg = re.search(r"[#&]egg=([\w.-]+)", url)
    named = egg or re.search(r"/([\w.]+)-[^/]+\.whl", url) or re.match(r"git\+.*/([\w.-]+?)(\.git)?(@[^/]*)?$", url)
    named = named or re.search(r"/([\w.-]+)/archive/|/([\w.-]+?)-\d[^/]*\.(?:tar\.gz|zip)", url)
    if not named:
        raise InputError(f"{where}: this address names no package.", "Write it as `name @ address`.")
    return f"{named[1] or named[2]} @ {url.replace(egg[0], '').replace('&', '#', 1) if egg else url}"


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    pending, first = "", 0
    for number, raw in enumerate([*text.translate(_TYPED_BY_HAND).split("\n"), ""], 1):
        line = re.sub(r"(^|\s)#.*", "", raw).strip()
        first = first or number
        if line.endswith("\\"):
            pending += line[:-1]
            continue
        if whole := (pending + line).strip():
            # A variable in an address is likely a token, so it stays a variable until the download.
            filled = url_variables.expanded(whole)
            yield first, whole if "://" in filled else filled
        pending, first = "", 0
