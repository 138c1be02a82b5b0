"""The operating system that envbuild runs on, and how its paths are written."""

import os
import platform
import re
import sys
from pathlib import Path, PurePath, PureWindowsPath

import platformdirs

WSL_LIBRARIES = "/usr/lib/wsl/lib"
POWERSHELL = ("powershell.exe", "-NoProfile", "-Command")


def is_wsl() -> bool:
    return sys.platform == "linux" and "microsoft" in platform.release().lower()


def has_windows_driver() -> bool:
    return is_wsl() or sys.platform == "win32"


def runs_environments() -> bool:
    """Environments are built for Linux on x86-64. Any other machine needs Docker to run them."""
    return sys.platform == "linux" and platform.machine() == "x86_64"


def is_container() -> bool:
    """Docker and Podman each leave a file in their containers."""
    return os.path.exists("/.dockerenv") or os.path.exists("/run/.containerenv")


def owner() -> str | None:
    """Returns the user's id and group as Docker takes them, on systems that have such ids."""
    if sys.platform == "win32":
        return None
    return f"{os.getuid()}:{os.getgid()}"


def groups() -> list[str]:
    """Returns the ids of the user's supplementary groups."""
    if sys.platform == "win32":
        return []
    return [str(group) for group in sorted(set(os.getgroups()) - {os.getgid()})]


def is_root() -> bool:
    return sys.platform != "win32" and os.getuid() == 0


def home() -> Path:
    """Returns the user's home folder with no link in its path, or the root if the user has none."""
    try:
        return Path.home().resolve()
    except RuntimeError:
        return Path("/")


def inside(path: PurePath) -> str:
    """Returns where a container sees a path of this machine: at the same place, or on Windows where WSL would."""
    if isinstance(path, PureWindowsPath) and path.drive:
        drive = path.drive.rstrip(":").lower().replace("\\", "/").strip("/")
        return "/".join(["/mnt", drive, *path.parts[1:]])
    return path.as_posix()


def outside(path: str) -> Path:
    """Returns the path of this machine that a container sees at this place. It undoes `inside`."""
    on_a_drive = re.fullmatch(r"/mnt/([a-z])(/.*)", path)
    if sys.platform == "win32" and on_a_drive:
        return Path(f"{on_a_drive[1].upper()}:{on_a_drive[2]}")
    return Path(path)


def is_containers_own(path: str) -> bool:
    """Tells whether a path that a run names can be nothing of this machine's. On Windows, that lacks a drive."""
    return sys.platform == "win32" and path.startswith("/") and not outside(path).drive


def shown(path: Path) -> str:
    """Returns a path as the user would type it: from the working folder if it lies inside that, else in full."""
    path = path.absolute()
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def relative(path: Path, start: Path = Path()) -> Path:
    """Returns the path as seen from `start`, going up with `..` where it has to."""
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:  # On Windows, it is on another drive.
        return path.absolute()


def store_folder(parent: Path | None = None) -> Path:
    """It is always a folder of our own: pruning must never meet the user's files, whatever the variable names."""
    chosen = parent or os.environ.get("ENVBUILD_CACHE_DIR") or platformdirs.user_cache_path("envbuild", appauthor=False)
    return Path(chosen).expanduser().resolve() / "store-1"
