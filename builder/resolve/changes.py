"""Putting a change to a lock as a query."""

from collections.abc import Mapping, Sequence

from packaging.requirements import Requirement

from builder.model.environment import ANY, PLATFORM_AXES, Changes
from builder.model.lock import Lock
from builder.resolve.pypi import Query


def query_for_change(lock: Lock, changes: Changes, force: bool, toward: Mapping[str, str]) -> Query:
    """Returns the query for a changed lock, without a date."""
    moved = moved_packages(changes)
    held = [package for package in lock.packages if package.name not in changes]
    tensorflow_name = lock.environment.tensorflow_name

    fixed = [_requirement_for(name, version) for name, version in moved.items()]
    for package in held:
        if force or package.source or package.name == tensorflow_name:
            fixed.append(package.pin)
    held_versions = {package.name: package.version for package in held}
    given_a_version = [name for name, version in moved.items() if version != ANY]
    # If dependencies were followed, a package that declares the removed one would bring it back.
    forces_a_removal = force and None in changes.values()
    return Query(
        python=lock.python.version,
        requirements=[*fixed, *held_versions],
        overrides=fixed if force else (),
        preferences={**held_versions, **toward},
        undated=[*given_a_version, *toward],
        dependencies=not forces_a_removal,
    )


def query_for_addition(lock: Lock, requirements: Sequence[Requirement]) -> Query:
    """Returns the query for a lock with more requirements, without a date. TensorFlow is held.

    A package from an address stays that one unless it is given another: on the index, its name may be anyone's.
    """
    addressed = {requirement.name for requirement in requirements if requirement.url}
    held = [package for package in lock.packages if package.name not in addressed]
    fixed = [package.pin for package in held if package.source or package == lock.tensorflow_package]
    held_versions = {package.name: package.version for package in held}
    return Query(
        python=lock.python.version,
        requirements=[*map(str, requirements), *fixed, *held_versions],
        preferences=held_versions,
        undated=[requirement.name for requirement in requirements if requirement.specifier],
    )


def is_met(requirement: Requirement, lock: Lock) -> bool:
    """Tells whether the lock is sure to hold all that the requirement asks for."""
    version = lock.environment.packages.get(requirement.name)
    if not version or requirement.url or requirement.extras:
        return False
    return requirement.specifier.contains(version, prereleases=True)


def moved_packages(changes: Changes) -> dict[str, str]:
    """Returns the changes that add or move a package."""
    return {name: version for name, version in changes.items() if version and name not in PLATFORM_AXES}


def _requirement_for(name: str, version: str) -> str:
    """Returns the requirement for one change, whose version may also be a range, ANY, or `@` and an address."""
    if version == ANY:
        return name
    if version[0].isdigit():
        return f"{name}=={version}"
    return f"{name} {version}"
