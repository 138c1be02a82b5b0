"""Where a project keeps its own code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.project.code import Code
from builder.project.formats.local_package import LocalPackage


@dataclass(frozen=True)
class Layout:
    folders: Sequence[Path] = ()
    """The folders from the script's up to the repository's root."""
    own_package: LocalPackage | None = None
    listed_packages: Sequence[LocalPackage] = ()
    """The packages that the requirements install with `-e`."""

    @property
    def packages(self) -> list[LocalPackage]:
        packages = list(self.listed_packages)
        if self.own_package:
            packages.append(self.own_package)
        return list(dict.fromkeys(packages))

    @property
    def code_folders(self) -> list[Path]:
        """The folders in which to look for a module that is not beside the script, the likeliest first."""
        folders: list[Path] = []
        for package in self.packages:
            folders += package.code_folders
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
        if self.own_package is None:
            return False
        return any(folder in code.borrowed_folders for folder in self.own_package.code_folders)
