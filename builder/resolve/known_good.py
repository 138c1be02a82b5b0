"""Deciding which of the user's packages go along into the known-good environment of another TensorFlow."""

import copy
from collections.abc import Collection

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from builder.catalog.combinations import companions, directml
from builder.model.environment import TENSORFLOW_CPU
from builder.model.lock import Lock
from builder.project.needs import Needs


def requirements_to_try(like: Lock, needs: Needs, python: str, imported: Collection[str]) -> list[tuple[str, ...]]:
    """Returns three lists of requirements, each looser than the one before.

    They hold the user's packages as they are, then at any version, and then only those that the code imports.
    TensorFlow's companions have no version in any of them, since they follow the release.
    """
    asked = _asked_for(like, needs, python)
    own = [requirement for requirement in asked if requirement.name not in companions()]
    if like.tensorflow_package.name == TENSORFLOW_CPU:
        own.append(Requirement(directml().plugin))
    unpinned = [_at_any_version(requirement) for requirement in own]
    only_imported = [requirement for requirement in unpinned if requirement.name in imported]

    kept_companions = [requirement.name for requirement in asked if _is_kept_companion(requirement.name, imported)]
    attempts = []
    for requirements in (own, unpinned, only_imported):
        lines = [str(requirement) for requirement in requirements]
        attempts.append(tuple(sorted([*lines, *kept_companions])))
    return attempts


def _asked_for(like: Lock, needs: Needs, python: str) -> list[Requirement]:
    """Returns the project's requirements or, where it has none, the pins of the lock. TensorFlow is left out."""
    listed = [listed.without_marker().requirement for listed in needs.listed if listed.applies(python)]
    if listed:
        return listed
    tensorflow_package = like.tensorflow_package
    return [Requirement(package.pin) for package in like.packages if package != tensorflow_package]


def _is_kept_companion(name: str, imported: Collection[str]) -> bool:
    """Tells whether a companion must be asked for by name, since not every release brings every companion."""
    if name == "keras":  # It is left to TensorFlow, which knows which one fits.
        return False
    if name == "tensorboard":  # TensorFlow's summaries need it, although the code does not import it.
        return True
    return name in companions() and name in imported


def _at_any_version(requirement: Requirement) -> Requirement:
    unpinned = copy.copy(requirement)
    unpinned.specifier = SpecifierSet()
    return unpinned
