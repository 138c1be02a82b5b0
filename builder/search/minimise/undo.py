"""Undoing the changes that an environment trains without."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from builder.model.environment import Environment
from builder.model.failures import is_api_error, same_failure
from builder.model.trial import Trial
from builder.search import clues
from builder.search.candidate import Candidate, edited, with_what_fits
from builder.search.confidence import may_be_chance, repeat_while_it_trains
from builder.search.lab import Lab, Why
from builder.search.minimise.boundary import BoundarySearch
from builder.search.minimise.isolate import minimal_changes
from builder.search.trials import Trials


def with_own_packages(trials: Trials, origin: Environment, good: Candidate, failures: Sequence[Trial]) -> Candidate:
    """Returns a candidate that trains with each of the user's packages put back that it gets past the failures with.

    It may then fail later: another release comes with the packages of its time, which can hide a breakage.
    """
    restored = _restored(trials.lab, origin, good)
    while restored != good:
        trials.run_new([restored], Why.PUT_BACK)
        failure = trials.evidence.failure_of(restored.environment)
        if not failure or all(BoundarySearch(trials, each).is_past(restored.environment) for each in failures):
            return restored
        if any(same_failure(failure, each) for each in failures) and may_be_chance(trials.evidence, failure):
            repeat_while_it_trains(trials, good)  # It may only have been lucky.
            break
        needed, nearer = minimal_changes(BoundarySearch(trials, failure), good=good, bad=restored)
        if nearer.environment in (restored.environment, good.environment):
            break
        restored = replace(nearer, edits={**good.edits, **{axis: nearer.environment.axes.get(axis) for axis in needed}})
    return good


def without_edit(lab: Lab, origin: Environment, candidate: Candidate, axis: str) -> Candidate | None:
    """Returns the candidate without its edit of this axis, and without what only that edit required."""
    if axis == origin.framework_axis:
        others = {other: version for other, version in candidate.edits.items() if other != axis}
        return None if candidate.switches else edited(lab, Candidate(origin), others)
    undone = edited(lab, candidate, {axis: origin.axes.get(axis)})
    if not undone or undone.environment.axes.get(axis) != origin.axes.get(axis):
        return None
    return _restored(lab, origin, undone)


def stays_needed(origin: Environment, failure: Trial, axis: str) -> bool:
    """Tells whether the script itself asks this axis for a name that it lacks, which no other edit can change."""
    packages = origin.framework.packages if axis == origin.framework_axis else (axis,)
    return is_api_error(failure) and not failure.in_import and clues.first_pointed_at(failure) in packages


def with_packages_of(lab: Lab, other: Environment, candidate: Candidate, packages: Collection[str]) -> Candidate | None:
    """Returns the candidate with the other's versions of these packages, as far as they fit and no edit moved them."""
    environment = candidate.environment
    held = {package: environment.axes[package] for package in environment.packages if package in candidate.edits}
    wanted = {}
    for package, version in environment.changes_to(other).items():
        if version and package in packages and package in environment.packages and package not in held:
            wanted[package] = version
    return with_what_fits(lab, candidate, wanted, held) if wanted else None


def _restored(lab: Lab, origin: Environment, candidate: Candidate) -> Candidate:
    """Returns the candidate with the user's version of each package that need not follow the framework."""
    packages = origin.packages.keys() - {origin.framework_axis, *origin.framework.tied}
    return with_packages_of(lab, origin, candidate, packages) or candidate
