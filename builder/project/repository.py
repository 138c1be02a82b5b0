"""The folders that belong to a script's project."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

LEVELS_WITHOUT_VERSION_CONTROL = 3
_OLD_AFTER = timedelta(days=365)


def folders_up_to_the_root(start: Path, *, is_root: Callable[[Path], bool]) -> list[Path]:
    """Returns `start` and the folders above it up to the repository's root, and then the working folder.

    A project that was unpacked from an archive has no .git. It ends at the working folder if the script is below that,
    unless nothing so far looks like a project's root. Then a nearby folder above that does is taken.
    """
    chain = [start]
    for parent in start.parents:
        if parent in (Path.home(), Path(tempfile.gettempdir()), Path(parent.anchor)) or start == Path.home():
            break
        chain.append(parent)
    root = next((folder for folder in chain if _is_under_version_control(folder)), None)
    if root is None:
        root = Path.cwd() if Path.cwd() in chain else start
        known = chain.index(root) + 1
        if not any(is_root(folder) for folder in chain[:known]):
            above = chain[known : known + LEVELS_WITHOUT_VERSION_CONTROL]
            root = next((folder for folder in above if is_root(folder)), root)
    return list(dict.fromkeys([*chain[: chain.index(root) + 1], Path.cwd()]))


def as_of_advice(folder: Path) -> str | None:
    """Suggests the date of the last commit, if that is long ago."""
    try:
        done = subprocess.run(["git", "log", "-1", "--format=%cs"], cwd=folder, capture_output=True, check=True)
        last = date.fromisoformat(done.stdout.decode().strip())
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    if date.today() - last <= _OLD_AFTER:
        return None
    return f"Nothing pins TensorFlow and the last commit is from {last}: try --as-of {last}."


def _is_under_version_control(folder: Path) -> bool:
    return os.path.exists(folder / ".git") or os.path.exists(folder / ".hg")
