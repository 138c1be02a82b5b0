"""Telling whether a lock still matches the project's requirements."""

from pathlib import Path

from builder.model.errors import InputError
from builder.project.formats import read_needs
from builder.project.needs import DESCRIBED_PYTHON, Needs
from builder.project.requirements_files import was_written_by_envbuild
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
    """Returns the files in which the first release looked for the requirements, in its order."""
    files = []
    for folder in dict.fromkeys(folders):
        present = {path.name.lower(): path for path in folder.iterdir()}
        files += [present[name] for name in _READ_BY_THE_FIRST_RELEASE if name in present]
    return [file for file in files if not was_written_by_envbuild(file)]


def _as_first_released(files: list[Path]) -> tuple[str, ...]:
    """Returns the record that the first release would make: that of the first file that asks for anything."""
    for file in files:
        try:
            needs = _read_as_first_released(file)
        except InputError:
            continue
        if needs.described:
            return needs.described
    return ()


def _read_as_first_released(file: Path) -> Needs:
    """That release read no setup.py and no extras, knew fewer of conda's names, and judged markers for one Python."""
    needs = read_needs(host.relative(file), with_setup_files=False)
    known = resources.table("first_release")["known_packages"]
    needs.remove({listed.name for listed in needs.listed if listed.from_table and listed.name not in known})
    needs.optional_tensorflow = []
    needs.tensorflow = needs.tensorflow_lines(needs.python or DESCRIBED_PYTHON)
    return needs
