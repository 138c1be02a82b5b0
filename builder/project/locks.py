"""Reading a lock that the user has, and telling whether it still matches the project's requirements."""

from dataclasses import replace
from pathlib import Path

from builder.model.errors import InputError
from builder.model.formats.lock import parse_lock
from builder.model.lock import Lock
from builder.redaction import url_variables
from builder.requirements.discovery import was_written_by_envbuild
from builder.requirements.formats import read_needs
from builder.requirements.needs import DESCRIBED_PYTHON, Needs
from builder.system import host, resources
from builder.system.files import read_text

_PYTHON_RANGE = "requires-python "
_READ_BY_THE_FIRST_RELEASE = ("requirements.txt", "environment.yml", "environment.yaml", "pyproject.toml")


def read_lock(path: Path) -> Lock:
    return without_tokens(parse_lock(read_text(path), str(path)))


def without_tokens(lock: Lock) -> Lock:
    """Returns the lock with a variable for each secret in an address, so that no new file or image inherits one."""
    packages = [
        replace(package, source=url_variables.hidden(package.source, may_be_old=True)) if package.source else package
        for package in lock.packages
    ]
    return replace(lock, packages=tuple(packages), requested=recorded_without_tokens(lock.requested))


def recorded_without_tokens(requested: tuple[str, ...]) -> tuple[str, ...]:
    """Returns a stored record of the requirements as it would be made now."""
    return tuple(url_variables.hidden(line, may_be_old=True) for line in requested)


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
