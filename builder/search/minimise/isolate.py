"""Reducing the many differences between a good and a bad environment to the one that matters to a failure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from builder.model.environment import CUDA_AXES, PLATFORM_AXES, Changes
from builder.search import clues
from builder.search.candidate import Candidate, edited, with_what_fits
from builder.search.confidence import fails_each_time, may_be_chance
from builder.search.lab import Why
from builder.search.minimise.boundary import Boundary, BoundarySearch, narrow, remedy_of

MOST_DEPTH = 2
"""How many times the blame may pass from a package to one that moved with it."""
MOST_SINGLES = 3
"""This many of the packages that the failure points at are moved alone, before any group is."""


def among_packages(search: BoundarySearch, *, good: Candidate, bad: Candidate, depth: int = 0) -> list[Boundary]:
    """Returns the boundaries between two candidates that have the same release.

    There is usually one. There are several if the failure stays until each of several packages has moved. The good
    side of the last has all of those moves.
    """
    needed, good = minimal_changes(search, good=good, bad=bad)
    boundaries = []
    for axis in needed:
        undone = bad if len(needed) == 1 else _undone(search, axis, good=good, bad=bad)
        if not undone:  # Without it, something else fails. It only has to match, so it is no culprit.
            continue
        found = _narrowed(search, Boundary(axis, good, undone))
        inner = isolated(search, found, depth=depth + 1) if depth < MOST_DEPTH else [found]
        boundaries += inner
        good = inner[-1].good
    if needed and not boundaries:
        return [Boundary(needed[0], good, bad)]
    return boundaries


def isolated(
    search: BoundarySearch, boundary: Boundary, *, depth: int = 0, steady: Candidate | None = None
) -> list[Boundary]:
    """Returns the boundaries of the real culprits: the axis itself, or packages that moved along with it.

    It holds the axis at its bad version and moves the rest. A failure may be rare next to its boundary, where a pass
    then says little. In that case the test is repeated on `steady`, a version further away that has failed in every
    run.
    """
    for mix in _mixes(search, boundary):
        if search.if_past(mix, Why.ISOLATE):
            found = among_packages(search, good=mix, bad=boundary.bad, depth=depth)
            if found and steady and _may_be_luck(search, found, bad=boundary.bad, steady=steady):
                further_away = isolated(search, replace(boundary, bad=steady), depth=depth)
                return [boundary] if further_away[0].axis == boundary.axis else further_away
            return found or [boundary]
        if search.is_shown_by(mix.environment):
            closer = replace(boundary, bad=mix)
            if len(closer.alongside) < len(boundary.alongside):
                boundary = closer
    return [boundary]


def _may_be_luck(search: BoundarySearch, found: Sequence[Boundary], *, bad: Candidate, steady: Candidate) -> bool:
    """Tells whether the fix in `found` may have passed by chance.

    The fix is believed if it also works on the steady version. Where it cannot be tried there, the bad side must fail
    each time. One that fails there would take two faults with one failure, which is less likely than luck.
    """
    if not may_be_chance(search.trials.evidence, search.failure):
        return False
    mended = edited(search.trials.lab, steady, remedy_of(found))
    if search.if_past(mended, Why.PUT_BACK):
        return False
    is_refuted = mended is not None and search.is_shown_by(mended.environment)
    return is_refuted or not fails_each_time(search.trials, search.failure, bad)


def _mixes(search: BoundarySearch, boundary: Boundary) -> Iterator[Candidate]:
    """Yields the bad side with the good side's packages, and then with its CUDA too."""
    if mix := with_good_packages(search, boundary):
        yield mix
    stack = {axis: version for axis, version in search.alongside(boundary).items() if axis in CUDA_AXES}
    can_move_alone = stack and boundary.axis not in PLATFORM_AXES
    if can_move_alone and (with_stack := edited(search.trials.lab, mix or boundary.bad, stack)):
        yield with_stack


def with_good_packages(search: BoundarySearch, boundary: Boundary) -> Candidate | None:
    """Returns the bad side with as many of the good side's packages as fit, or None if none does."""
    lab = search.trials.lab
    bad = boundary.bad
    differences = boundary.alongside
    wanted = {}
    added = {}
    for axis, version in differences.items():
        if not version or axis in PLATFORM_AXES or axis in search.trials.question.framework.tied:
            continue
        if axis in bad.environment.packages:
            wanted[axis] = version
        elif axis != bad.environment.framework.front_end:  # A release that brings none has one built in.
            added[axis] = version

    held: Changes = {}
    if boundary.axis != bad.environment.framework_axis:
        held = {boundary.axis: bad.environment.axes.get(boundary.axis)}
    python = {"python": differences["python"]} if "python" in differences else {}
    mix = None
    for fixed in ({**python, **added}, python, {}):
        if not mix and (fixed or wanted):
            mix = with_what_fits(lab, bad, wanted, {**held, **fixed})
    keeps_the_axis = mix and mix.environment.axes.get(boundary.axis) == bad.environment.axes.get(boundary.axis)
    return mix if keeps_the_axis else None


def _narrowed(search: BoundarySearch, boundary: Boundary) -> Boundary:
    def make(version: str, _: Boundary) -> Candidate | None:
        return edited(search.trials.lab, boundary.bad, {boundary.axis: version}, insist=True)

    if not search.versions_between(boundary):
        return boundary
    return narrow(search, boundary, make)


def _undone(search: BoundarySearch, axis: str, *, good: Candidate, bad: Candidate) -> Candidate | None:
    """Returns the good side with this one axis put back, if that brings the failure back."""
    undone = edited(search.trials.lab, good, {axis: bad.environment.axes.get(axis)}, insist=True)
    if not undone or search.if_past(undone, Why.ISOLATE):
        return None
    return undone if search.is_shown_by(undone.environment) else None


def minimal_changes(search: BoundarySearch, *, good: Candidate, bad: Candidate) -> tuple[list[str], Candidate]:
    """Returns a minimal set of axes that gets the bad side past the failure, and that side with only those moved.

    Each round finds the shortest prefix of the remaining changes, likeliest first, that is enough. The last change of
    that prefix is needed, and nothing after it is.
    """
    changes = bad.environment.changes_to(good.environment)

    def if_enough(axes: Sequence[str]) -> Candidate | None:
        mix = edited(search.trials.lab, bad, {axis: changes[axis] for axis in axes}, insist=True)
        return search.if_past(mix, Why.ISOLATE)

    edits = [axis for axis in good.edits if axis in changes]
    pointed = [axis for axis in _axes_pointed_at(search) if axis in changes]
    likely = list(dict.fromkeys([*edits, *pointed])) if len(edits) == 1 else pointed
    for axis in likely[:MOST_SINGLES]:
        if mix := if_enough([axis]):
            return [axis], mix

    order = list(
        dict.fromkeys(
            [*likely, *edits, *search.trials.question.third_party, *bad.environment.framework.usual_suspects, *changes]
        )
    )
    rest = [axis for axis in order if axis in changes]
    needed: list[str] = []
    while rest:
        if needed and (mix := if_enough(needed)):
            return needed, mix
        too_few = 0
        enough = len(rest)
        while enough - too_few > 1:
            length = min(2 * too_few + 1, (too_few + enough) // 2)
            if mix := if_enough([*needed, *rest[:length]]):
                good = mix
                enough = length
            else:
                too_few = length
        needed.append(rest[enough - 1])
        rest = rest[: enough - 1]
    exactly = if_enough(needed) if needed else None
    return needed, exactly or good


def _axes_pointed_at(search: BoundarySearch) -> list[str]:
    """Returns what the failure points at. A package that the script imports comes before one that it only requires."""
    pointed = clues.pointed_at(search.failure)
    imported = search.trials.question.third_party
    return sorted(pointed, key=lambda axis: axis not in imported)
