"""The packages that uv and py-rattler keep unpacked in their caches, and from which they link what they install.

Both check a download against the lock's hash, and never look at its files again. So each package gets a manifest right
after its download. One that no longer matches is removed, and the tool then downloads it again.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from builder.store.file_manifests import FileManifest, Hasher, Listing, listing_of
from builder.system.files import remove_tree

_PACKAGE_FOLDERS = ("uv/archive-v*/*", "conda/*")
_MANIFESTS = "manifests"


def release_key(name: str, version: str) -> str:
    """Returns a name for a release that is the same however a lock and a wheel spell it. Near versions may share it."""
    numbers = re.split(r"[^\d.]", version)[0].strip(".").split(".")
    return f"{canonicalize_name(name)}-{'.'.join(number.lstrip('0') for number in numbers).rstrip('.')}"


class UnpackedPackages:
    def __init__(self, folder: Path, hasher: Hasher, releases: Collection[str] | None = None) -> None:
        """Watches the caches `uv` and `conda` in `folder`, or only their packages whose keys are in `releases`.

        Nobody else may install those packages meanwhile.
        """
        self._folder = folder
        self._hasher = hasher
        self._releases = releases
        self._sound: dict[Path, Listing] = {}

    def remove_damaged(self) -> list[str]:
        """Checks every file by its hash, removes the damaged packages, and returns their names.

        A package with no manifest is removed too, since the envbuild that downloaded it was killed.
        """
        damaged = []
        for package, manifest_path in self._packages().items():
            manifest = FileManifest.read(manifest_path)
            listing = listing_of(package)
            if manifest and manifest.contents == self._hasher.contents(package, listing):
                self._sound[package] = listing
                continue
            if manifest_path.exists():
                damaged.append(manifest_path.name.partition("@")[0].rpartition("-")[0] or package.name)
            remove_tree(package)
            manifest_path.unlink(missing_ok=True)
        return damaged

    @contextmanager
    def installing(self) -> Iterator[None]:
        """Records the packages that the block downloads, even if it then fails. Call `remove_damaged` first."""
        try:
            yield
        except Exception:
            with suppress(OSError):  # On a full disk, this would hide the block's own error.
                self._record_new()
            raise
        self._record_new()
        for package, before in self._sound.items():
            self._hasher.carry_over(before, listing_of(package))

    def _record_new(self) -> None:
        for package, manifest_path in self._packages().items():
            if package not in self._sound:
                FileManifest(self._hasher.contents(package, listing_of(package)), {}).write(manifest_path)

    def _packages(self) -> dict[Path, Path]:
        """Returns the path of each package's manifest, by the package's folder. Either of the two may be missing.

        A manifest is named after the release and the folder, since a damaged folder may not tell its release.
        """
        names = {}
        for manifest_path in self._folder.glob(f"{_MANIFESTS}/[!.]*@*"):
            names[self._folder.joinpath(*manifest_path.name.split("@")[1:])] = manifest_path.name
        for pattern in _PACKAGE_FOLDERS:
            for package in self._folder.glob(pattern):
                if package not in names and package.is_dir():
                    names[package] = "@".join([_release_in(package), *package.relative_to(self._folder).parts])
        return {
            package: self._folder / _MANIFESTS / name
            for package, name in names.items()
            if self._releases is None or name.partition("@")[0] in self._releases
        }


def _release_in(package: Path) -> str:
    """Returns the release key of an unpacked wheel, or an empty text for a conda package."""
    for dist_info in package.glob("*.dist-info"):
        name, _, version = dist_info.stem.rpartition("-")
        return release_key(name, version)
    return ""
