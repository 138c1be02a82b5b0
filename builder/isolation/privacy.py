"""The parts of the home folder that a container gets only if the user names them: all of it, and its hidden entries."""

import os
import re
import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from builder.system import host

_HIDDEN_BY_THE_SYSTEM = {"win32": "AppData", "darwin": "Library"}.get(sys.platform)
_WINDOWS_HOME_UNDER_WSL = re.compile(r"/mnt/[a-z]/Users/[^/]+")


class Privacy:
    def __init__(self, project: Path, named: Collection[Path]) -> None:
        """`project` is the working folder. `named` has the real paths that the user has given with --mount."""
        self._project = project
        self._named = named
        self._home = host.home()
        self._behind_hidden_links: set[Path] = set()
        """Tools that manage dot files keep ~/.ssh elsewhere, and leave a link."""
        with suppress(OSError):
            for entry in self._home.glob(".*"):
                real = Path(os.path.realpath(entry))
                if entry.is_symlink() and not (project.is_relative_to(real) or self._home.is_relative_to(real)):
                    self._behind_hidden_links.add(real)

    def withholds(self, path: Path) -> bool:
        """Tells whether a real path is kept from the container."""
        if any(path.is_relative_to(folder) for folder in self._named):
            return False
        if self._is_whole_home(path):
            return True
        if path.is_relative_to(self._project) and not self._is_whole_home(self._project):
            return False
        if any(path.is_relative_to(real) or real.is_relative_to(path) for real in self._behind_hidden_links):
            return True
        return any(self._is_hidden_in(home, path) for home in path.parents if self._is_home(home))

    def _is_home(self, folder: Path) -> bool:
        return folder == self._home or bool(_WINDOWS_HOME_UNDER_WSL.fullmatch(str(folder)))

    def _is_whole_home(self, folder: Path) -> bool:
        return self._is_home(folder) or folder in self._home.parents

    def _is_hidden_in(self, home: Path, path: Path) -> bool:
        names = path.relative_to(home).parts
        if names[0] == _HIDDEN_BY_THE_SYSTEM and not path.is_relative_to(Path(tempfile.gettempdir()).resolve()):
            return True
        return any(name.startswith(".") for name in names)
