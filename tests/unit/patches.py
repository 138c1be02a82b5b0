"""Code in the working folder, as a patch with no edits."""

from pathlib import Path

from builder.context.wiring import open_project
from builder.model.options import ProjectOptions
from builder.rewriting.patch import unpatched
from tests.support import write


def code_in(files):
    """The first of the files is the script."""
    write(Path.cwd(), files)
    return unpatched(open_project(ProjectOptions(words=(next(iter(files)),))).program)


def new_bytes(patch, name="train.py"):
    path = Path(name).resolve()
    return patch.contents.get(path) or path.read_bytes()


def new_text(patch, name="train.py"):
    return new_bytes(patch, name).decode()
