"""The operating system that envbuild runs on: its user, how its paths are written, and its disks, WSL's included."""

import os
import platform
import re
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath, PureWindowsPath

import platformdirs
import psutil

from builder.system import subprocesses

WSL_LIBRARIES = "/usr/lib/wsl/lib"
POWERSHELL = ("powershell.exe", "-NoProfile", "-Command")
_DISTRIBUTIONS = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss"
"""The key of the Windows registry that lists each WSL distribution, with its name and the folder of its disk."""
_USUAL_DRIVE = "c"
_WINDOWS_FILE_SYSTEMS = ("9p", "drvfs", "virtiofs")
_MEMORY_OF_A_CONTAINER = (
    ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.current"),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.usage_in_bytes"),
)
"""The files with the limit and the use, in the two versions of control groups."""


def is_wsl() -> bool:
    return sys.platform == "linux" and "microsoft" in platform.release().lower()


def has_windows_driver() -> bool:
    return is_wsl() or sys.platform == "win32"


def runs_environments() -> bool:
    """Tells whether this machine can run environments without Docker. They are built for Linux on x86-64."""
    return sys.platform == "linux" and platform.machine() == "x86_64"


def variables_for_no_screen() -> dict[str, str]:
    """Returns the variables for a script that has a screen on this machine, and runs where nobody sees a window.

    On a machine with no screen there are none, since the lack of one may be the very failure.
    """
    has_a_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return {"MPLBACKEND": "Agg"} if has_a_screen else {}


def is_container() -> bool:
    # Docker and Podman each leave a file in their containers.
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


def is_container_only(path: str) -> bool:
    """Tells whether a path from a run can exist only in the container. On Windows, that is one with no drive."""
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
    """Returns the folder of the store: below `parent`, ENVBUILD_CACHE_DIR, or else the user's cache folder."""
    chosen = parent or os.environ.get("ENVBUILD_CACHE_DIR") or platformdirs.user_cache_path("envbuild", appauthor=False)
    # Always a subfolder of our own, so that pruning never meets the user's files, whatever folder was chosen.
    return Path(chosen).expanduser().resolve() / "store-1"


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_memory() -> int:
    """Returns the bytes that new processes can have. In a container, that is what is left of its limit."""
    free: int = psutil.virtual_memory().available
    for limit, used in _MEMORY_OF_A_CONTAINER:
        with suppress(OSError, ValueError):
            free = min(free, int(Path(limit).read_text()) - int(Path(used).read_text()))
    return free


def free_bytes(folder: Path) -> int:
    """Returns the free space for a folder.

    Under WSL2, the Windows drive that holds its virtual disk limits that too.
    """
    free = shutil.disk_usage(folder).free
    if drive := windows_drive_behind(folder):
        return min(free, shutil.disk_usage(drive).free)
    return free


def windows_drive_behind(folder: Path) -> Path | None:
    """Under WSL2, returns where the Windows drive is mounted that holds the folder's virtual disk."""
    if not (is_wsl() and _is_on_the_root_disk(folder)):
        return None
    letter = _drive_of_this_distribution()
    for mount in psutil.disk_partitions(all=True):
        if mount.fstype in _WINDOWS_FILE_SYSTEMS and Path(mount.mountpoint).name == letter:
            return Path(mount.mountpoint)
    return None


def on_windows_drive(path: Path) -> bool:
    # The kind of mount decides, since /mnt is only the default place for Windows drives.
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    innermost = max(mounts, key=lambda mount: len(mount.mountpoint))
    return innermost.fstype in _WINDOWS_FILE_SYSTEMS


def drive_of_distribution(name: str, listing: str) -> str:
    """Returns the letter of the drive with a distribution's disk, given what reg.exe lists of all distributions."""
    for key in listing.split("HKEY_"):
        values = dict(re.findall(r"(\w+) +REG_SZ +(.*\S)", key))
        drive = re.search(r"([A-Za-z]):", values.get("BasePath", ""))
        if drive and values.get("DistributionName") == name:
            return drive[1].lower()
    return _USUAL_DRIVE


def _is_on_the_root_disk(folder: Path) -> bool:
    return folder.stat().st_dev == Path("/").stat().st_dev


@cache
def _drive_of_this_distribution() -> str:
    listing = subprocesses.output("reg.exe", "query", _DISTRIBUTIONS, "/s")
    return drive_of_distribution(os.environ.get("WSL_DISTRO_NAME", ""), listing)
