"""Where a project keeps its own code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.project.code import Code
from builder.project.formats.local_package import LocalPackage


@dataclass(frozen=True)
class Layout:
    folders: Sequence[Path] = ()
    """From the script's folder up to the repository's root."""
    own_package: LocalPackage | None = None
    listed_packages: Sequence[LocalPackage] = ()
    """Those that the requirements install with `-e`."""

    @property
    def packages(self) -> list[LocalPackage]:
        return list(dict.fromkeys(filter(None, [*self.listed_packages, self.own_package])))

    @property
    def code_folders(self) -> list[Path]:
        """The folders in which to look for a module that is not beside the script, the likeliest first."""
        folders = [folder for package in self.packages for folder in package.code_folders]
        for folder in self.folders:
            folders += [folder, folder / "src"]
        return list(dict.fromkeys(folders))

    def packages_for(self, code: Code) -> list[LocalPackage]:
        """Leaves out a package above the working folder that the code does not import, so that runs need not see it."""
        own = self.own_package
        if own is None or own.folder.is_relative_to(Path.cwd()) or self.imports_own_package(code):
            return self.packages
        return list(self.listed_packages)

    def imports_own_package(self, code: Code) -> bool:
        return self.own_package is not None and not set(code.borrowed_folders).isdisjoint(self.own_package.code_folders)
