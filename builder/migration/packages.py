"""Moving another package than TensorFlow, where no edit of the code mends a failure."""

import re
from collections.abc import Iterator, Sequence

from packaging.utils import canonicalize_name

from builder.catalog.packages import package_of
from builder.migration.lab import Attempt, Lab
from builder.model.environment import FRAMEWORK, LEGACY_KERAS, Environment
from builder.model.trial import Outcome, Trial
from builder.model.versions import version_key

MOST_PACKAGES = 3


def other_environments(lab: Lab, current: Attempt, good: Environment) -> Iterator[Environment]:
    """Yields the environment with a package that the failure points at: added, newer, or as the good one has it."""
    environment = current.environment
    for package in _suspects(current.trial, environment, good):
        for version in _versions_to_try(lab.versions(environment, package), good.packages.get(package)):
            if version == environment.packages.get(package):
                continue
            changed = lab.change(environment, {package: version})
            if changed and _has_the_same_framework(changed, environment):
                yield changed
    if current.trial.outcome is Outcome.UNBUILDABLE or current.trial.in_import:  # An old pin may be the cause.
        unpinned = lab.known_good(environment.tensorflow, python=environment.python, keep_pins=False)
        if unpinned:
            yield unpinned


def _versions_to_try(installable: Sequence[str], in_good: str | None) -> list[str]:
    """Returns the newest, and the nearest to the good environment's. That itself may have no build for this Python."""
    not_newer = [version for version in installable if in_good and version_key(version) <= version_key(in_good)]
    nearest = not_newer[-1:] or installable[:1]
    return [*installable[-1:], *nearest] if in_good else list(installable[-1:])


def _suspects(failure: Trial, environment: Environment, good: Environment) -> list[str]:
    """A package that the error names, and that only the good environment has, comes first."""
    lacking = good.packages.keys() - environment.packages.keys()
    packages = []
    for word in re.findall(r"[A-Za-z][\w-]+", failure.message):
        package = package_of(word) or canonicalize_name(word)
        if package in lacking or (package_of(word) and f"No module named '{word}'" in failure.message):
            packages.append(package)
    packages += failure.packages
    others = [package for package in packages if package not in (*FRAMEWORK, LEGACY_KERAS)]
    return list(dict.fromkeys(others))[:MOST_PACKAGES]


def _has_the_same_framework(changed: Environment, environment: Environment) -> bool:
    return all(changed.packages.get(name) == environment.packages.get(name) for name in (*FRAMEWORK, LEGACY_KERAS))
