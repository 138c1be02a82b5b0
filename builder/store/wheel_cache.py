"""A store entry that holds unpacked wheels. The files of venvs and layers are hard links into it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from builder.model.fingerprint import fingerprint
from builder.model.formats.lock import package_data
from builder.model.lock import Package
from builder.store.distributions import Distribution


@dataclass(frozen=True)
class WheelCache:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def uv(self) -> Path:
        return self.folder / "uv"

    @property
    def builds(self) -> Path:
        """Source packages have a uv cache of their own in this folder, with the tools that build them."""
        return self.folder / "builds"

    def has_downloaded(self, package: Package) -> bool:
        return self._mark_of(package).exists()

    def add(self, packages: Iterable[Package], distributions: Iterable[Distribution]) -> int:
        """Notes that uv has installed these packages as these distributions, and returns how many bytes are new."""
        for package in packages:
            self._mark_of(package).parent.mkdir(exist_ok=True)
            self._mark_of(package).touch()
        added_bytes = 0
        for distribution in distributions:
            counted = self.folder / "downloaded" / distribution.wheel_id
            if not counted.exists():
                counted.touch()
                added_bytes += distribution.size
        return added_bytes

    def _mark_of(self, package: Package) -> Path:
        """uv does not tell what its cache holds, so each download leaves an empty file."""
        return self.folder / "downloaded" / fingerprint(package_data(package))
