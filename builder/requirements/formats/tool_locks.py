"""The locks of other tools: poetry.lock, uv.lock and pylock.toml."""

from pathlib import Path

from builder.requirements.formats import poetry_lock, pylock, uv_lock
from builder.requirements.formats.lines import Line, index_options, unnumbered
from builder.requirements.formats.lock_graph import LockGraph
from builder.requirements.needs import Needs
from builder.system.files import read_text, read_toml


def is_tool_lock(path: Path) -> bool:
    """Tells whether a .lock file is Poetry's or uv's. Others are requirements files, or envbuild's own locks."""
    return path.name.lower() in ("poetry.lock", "uv.lock") or "[[package]]" in read_text(path)


def read_tool_lock(path: Path, needs: Needs) -> list[Line]:
    """Sets the Python and the constraints in `needs`, and returns what is installed as a requirements file's lines."""
    graph = _read_graph(path)
    needs.python_range = graph.python_range
    division = graph.divide()
    for line in division.constraints:
        needs.add_constraint(line, str(path))
    indexes = sorted({node.index for node in graph.nodes if node.index})
    return unnumbered([*index_options(indexes), *division.installed])


def _read_graph(path: Path) -> LockGraph:
    """Reads a lock in the format that its keys show. The name does not tell, since the file may have been renamed."""
    document = read_toml(path)
    if "packages" in document:
        return pylock.read_graph(document, path)
    if "version" in document:
        return uv_lock.read_graph(document, path)
    return poetry_lock.read_graph(document, path)
