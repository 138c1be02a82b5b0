"""The folders that belong to a script's project."""

import os
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

from builder.system import subprocesses

LEVELS_WITHOUT_VERSION_CONTROL = 3
_OLD_AFTER = timedelta(days=365)


def folders_up_to_the_root(start: Path, *, is_root: Callable[[Path], bool]) -> list[Path]:
    """Returns `start` and the folders above it up to the repository's root, and then the working folder."""
    chain = _chain_upwards(start)
    root = _root_under_version_control(chain) or _likely_root(chain, is_root)
    up_to_the_root = chain[: chain.index(root) + 1]
    return list(dict.fromkeys([*up_to_the_root, Path.cwd()]))


def as_of_advice(folder: Path) -> str | None:
    """Suggests the date of the last commit, if that is long ago."""
    try:
        last = date.fromisoformat(subprocesses.output("git", "-C", str(folder), "log", "-1", "--format=%cs").strip())
    except ValueError:
        return None
    if date.today() - last <= _OLD_AFTER:
        return None
    return f"Nothing pins TensorFlow and the last commit is from {last}: try --as-of {last}."


def _chain_upwards(start: Path) -> list[Path]:
    """Returns `start` and the folders above it, short of any that many projects share."""
    if start == Path.home():
        return [start]
    shared = (Path.home(), Path(tempfile.gettempdir()), Path(start.anchor))
    chain = [start]
    for parent in start.parents:
        if parent in shared:
            break
        chain.append(parent)
    return chain


def _root_under_version_control(chain: list[Path]) -> Path | None:
    for folder in chain:
        if os.path.exists(folder / ".git") or os.path.exists(folder / ".hg"):
            return folder
    return None


def _likely_root(chain: list[Path], is_root: Callable[[Path], bool]) -> Path:
    """Finds the root of a project that has no .git, such as one that was unpacked from an archive.

    It ends at the working folder if the script is below that, unless nothing so far looks like a project's root. Then
    a nearby folder above that does is taken.
    """
    root = Path.cwd() if Path.cwd() in chain else chain[0]
    levels = chain.index(root) + 1
    if any(is_root(folder) for folder in chain[:levels]):
        return root
    for folder in chain[levels : levels + LEVELS_WITHOUT_VERSION_CONTROL]:
        if is_root(folder):
            return folder
    return root
