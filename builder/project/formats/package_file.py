"""What pyproject.toml, setup.cfg and setup.py have in common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.utils import canonicalize_name


@dataclass
class PackageFile:
    """What one such file says. Requirements are kept as the lines of a requirements file, so `-r` may be among them."""

    path: Path
    describes_package: bool = True
    """False for a file that holds only the settings of other tools."""
    name: str | None = None
    version: str | None = None
    code_folders: list[str] = field(default_factory=list)
    """The folders that hold its top-level packages, relative to the file."""
    python_range: str = ""
    requirements: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=dict)
    unread: str | None = None
    """Why some of its requirements could not be read, in words that follow the file's name."""
    has_extensions: bool = False

    def lines_with(self, extras: Sequence[str]) -> list[str]:
        """Returns the requirements with these extras. An extra may ask for others, as `all = ["mine[gpu]"]` does."""
        by_name = {canonicalize_name(name): lines for name, lines in self.extras.items()}
        pending = list(self.requirements)
        for extra in extras:
            pending += by_name.pop(canonicalize_name(extra), [])
        lines = []
        for line in pending:
            own = re.fullmatch(r"([\w.-]+)\s*\[(.*)\]", line)
            if own and canonicalize_name(own[1]) == canonicalize_name(str(self.name)):
                for extra in own[2].split(","):
                    pending += by_name.pop(canonicalize_name(extra.strip()), [])
            else:
                lines.append(line)
        return lines
