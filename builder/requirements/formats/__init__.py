"""The files in which projects list their packages. Each module reads one family of them, and runs nothing."""

import re
from pathlib import Path

from builder.model.errors import InputError
from builder.requirements.colab import replace_colab_packages
from builder.requirements.formats import conda, pipenv, tool_locks
from builder.requirements.formats.local_package import read_package_file
from builder.requirements.formats.package_file import WRONG_LAYOUT
from builder.requirements.formats.text import RequirementsReader
from builder.requirements.needs import Needs
from builder.system.files import read_text

_PYLOCK_NAME = re.compile(r"pylock(\..+)?\.toml")


def read_needs(path: Path) -> Needs:
    """Reads a file of any of the formats, which is told by the file's name."""
    needs = Needs(str(path))
    reader = RequirementsReader(needs)
    try:
        _read_by_name(path, needs, reader)
        reader.read_setup_files()
    except WRONG_LAYOUT as error:
        cause = f"an entry has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is not laid out as such files are: {cause}.",
            "Write it again with the tool that made it, or name another file with -r.",
        ) from None
    replace_colab_packages(needs)
    return needs


def read_named_needs(path: Path) -> Needs:
    """Reads a file that the user named, and refuses an empty one: that is a failed export, not their environment."""
    if not read_text(path).strip():
        raise InputError(f"{path} is empty.", "Write it again, with `pip freeze` or `conda env export`.")
    needs = read_needs(path)
    if needs.is_empty:
        raise nothing_listed(needs)
    return needs


def nothing_listed(needs: Needs) -> InputError:
    """Returns the error for a file that should have listed the packages."""
    return InputError(
        " ".join(needs.unread) or f"{needs.came_from} lists no packages that envbuild can use.",
        "List the project's packages in requirements.txt, name another file with -r, or give --tf in its place.",
    )


def _read_by_name(path: Path, needs: Needs, reader: RequirementsReader) -> None:
    name = path.name.lower()
    suffix = path.suffix.lower()
    if suffix in (".yml", ".yaml"):
        reader.read_lines(conda.read_environment(path, needs), path)
    elif name.startswith("pipfile"):
        reader.read_lines(pipenv.read_pipfile(path, needs), path)
    elif _PYLOCK_NAME.fullmatch(name) or (suffix == ".lock" and tool_locks.is_tool_lock(path)):
        reader.read_lines(tool_locks.read_tool_lock(path, needs), path)
    elif suffix in (".toml", ".cfg", ".py"):
        reader.read_package(read_package_file(path))
    else:
        reader.read(path)
