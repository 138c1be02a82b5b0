"""The packages that are installed in a venv, and the cache of unpacked wheels that their files link into."""

import csv
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from builder.model.fingerprint import fingerprint
from builder.model.formats import as_data
from builder.model.lock import Package
from builder.system.files import remove_tree


@dataclass(frozen=True)
class Distribution:
    """One installed package."""

    dist_info: Path
    file_sizes: dict[str, int]
    """The size of each of its files, by the file's path from site-packages."""

    @property
    def size(self) -> int:
        return sum(self.file_sizes.values())

    @property
    def folder_count(self) -> int:
        return len({os.path.dirname(file) for file in self.file_sizes})

    @property
    def wheel_id(self) -> str:
        """A name that is the same in every venv with this wheel, and differs between the wheels for two Pythons."""
        wheel_metadata = (self.dist_info / "WHEEL").read_text()
        return f"{self.dist_info.stem}-{fingerprint(wheel_metadata)}"

    @property
    def is_compiled(self) -> bool:
        return any(file.endswith(".so") for file in self.file_sizes)


@dataclass(frozen=True)
class WheelCache:
    """A store entry that holds uv's caches, and a note of which packages they have."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def uv(self) -> Path:
        return self.folder / "uv"

    @property
    def builds(self) -> Path:
        """The folder in which source packages have a uv cache of their own, with the tools that build them."""
        return self.folder / "builds"

    def has_downloaded(self, package: Package) -> bool:
        return self._marker_of(package).exists()

    def remove_unfinished(self) -> None:
        """Removes what uv was unpacking when it was killed."""
        for folder in self.uv.glob(".tmp*"):
            remove_tree(folder)

    def add(self, packages: Iterable[Package], distributions: Iterable[Distribution]) -> int:
        """Notes that uv has installed these packages as these distributions, and returns how many bytes are new."""
        for package in packages:
            self._marker_of(package).parent.mkdir(exist_ok=True)
            self._marker_of(package).touch()
        added_bytes = 0
        for distribution in distributions:
            counted = self.folder / "downloaded" / distribution.wheel_id
            if not counted.exists():
                counted.touch()
                added_bytes += distribution.size
        return added_bytes

    def _marker_of(self, package: Package) -> Path:
        """Returns the empty file that marks a package as downloaded. uv does not tell what its cache holds."""
        return self.folder / "downloaded" / fingerprint(as_data(package))


def distributions_of(packages: Iterable[Package], prefix: Path) -> list[Distribution]:
    """Returns those of the packages that are installed in a venv, or in another folder that is laid out like one."""
    names = {package.name for package in packages}
    found = []
    for record in prefix.glob("lib/python*/site-packages/*.dist-info/RECORD"):
        if _package_name(record.parent) in names:
            found.append(Distribution(record.parent, _recorded_sizes(record)))
    return found


def _package_name(dist_info: Path) -> str:
    name, _, _version = dist_info.stem.rpartition("-")
    return canonicalize_name(name)


def _recorded_sizes(record: Path) -> dict[str, int]:
    """Returns the size of each file that a RECORD lists. Asking the disk would take seconds for 15,000 files."""
    sizes = {}
    with record.open(encoding="utf-8", newline="") as lines:
        for row in csv.reader(lines):
            match row:
                case [path, _hash, size]:
                    sizes[path] = int(size or 0)
    return sizes
