"""The machine that envbuild runs on."""

import os
import platform
import sys
from pathlib import Path, PurePath, PureWindowsPath

WSL_LIBRARIES = "/usr/lib/wsl/lib"
POWERSHELL = ("powershell.exe", "-NoProfile", "-Command")


def is_wsl() -> bool:
    return sys.platform == "linux" and "microsoft" in platform.release().lower()


def has_windows_driver() -> bool:
    return is_wsl() or sys.platform == "win32"


def runs_environments() -> bool:
    """Environments are built for Linux on x86-64. Any other machine needs Docker to run them."""
    return sys.platform == "linux" and platform.machine() == "x86_64"


def on_windows_drive(path: Path) -> bool:
    """By the kind of mount, since /mnt is only the default place for them."""
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    return max(mounts, key=lambda mount: len(mount.mountpoint)).fstype in ("9p", "drvfs", "virtiofs")


def owner() -> str | None:
    if sys.platform == "win32":
        return None
    return f"{os.getuid()}:{os.getgid()}"


def inside(path: PurePath) -> str:
    """Where a container sees a path of this machine: at the same place, or on Windows where WSL would."""
    if isinstance(path, PureWindowsPath):
        drive = path.drive.rstrip(":").lower().replace("\\", "/").strip("/")
        return "/".join(["/mnt", drive, *path.parts[1:]])
    return str(path)


def shown(path: Path) -> str:
    """As short as the user would type it."""
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def relative(path: Path, start: Path = Path()) -> Path:
    """Returns the path as seen from `start`, going up with `..` where it has to."""
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:  # On Windows, it is on another drive.
        return path.absolute()
