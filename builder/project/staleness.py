"""Telling whether a lock still matches the project's requirements."""

from contextlib import suppress
from pathlib import Path

from builder.model.errors import InputError
from builder.project.formats import read_needs
from builder.project.needs import DESCRIBED_PYTHON, Needs
from builder.system import host, resources

_PYTHON_RANGE = "requires-python "
_READ_BY_THE_FIRST_RELEASE = ("requirements.txt", "environment.yml", "environment.yaml", "pyproject.toml")


def requested(needs: Needs | None) -> tuple[str, ...]:
    """Returns the project's requirements as a lock records them."""
    if needs is None:
        return ()
    return (*needs.described, f"{_PYTHON_RANGE}{needs.python_range or 'any'}")


def differences(recorded: tuple[str, ...], needs: Needs | None, files: list[Path]) -> list[str]:
    """Returns the lines that only one of the record and the needs has. `files` are all that the needs could be in."""
    if needs is None:
        return []
    if any(line.startswith(_PYTHON_RANGE) for line in recorded):
        return sorted(set(recorded) ^ set(requested(needs)))
    # Only the first release wrote no line for Python. It read less of a project, which must not outdate its locks.
    if recorded == needs.described:
        return []
    return sorted(set(recorded) ^ set(_as_first_released(files)))


def files_of_the_first_release(folders: list[Path]) -> list[Path]:
    files = []
    for folder in dict.fromkeys(folders):
        present = {path.name.lower(): path for path in folder.iterdir()}
        files += [present[name] for name in _READ_BY_THE_FIRST_RELEASE if name in present]
    return files


def _as_first_released(files: list[Path]) -> tuple[str, ...]:
    known = resources.table("first_release")["known_packages"]
    for file in files:
        with suppress(InputError):
            needs = read_needs(host.relative(file), with_setup_files=False)
            needs.remove({listed.name for listed in needs.listed if listed.from_table and listed.name not in known})
            needs.optional_tensorflow = []
            needs.tensorflow = needs.tensorflow_lines(needs.python or DESCRIBED_PYTHON)
            if needs.described:
                return needs.described
    return ()
