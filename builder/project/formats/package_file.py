"""What pyproject.toml, setup.cfg and setup.py have in common."""

from dataclasses import dataclass, field
from pathlib import Path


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
