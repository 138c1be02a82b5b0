"""Candidates, which are the user's environment plus edits, and making one from another. Nothing here runs a trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from builder.model.environment import ANY, PLATFORM_AXES, Changes, Environment
from builder.model.versions import minor, version_key
from builder.search.lab import Lab


@dataclass(frozen=True)
class Candidate:
    environment: Environment
    edits: Changes = field(default_factory=dict)
    """The changes that were made on purpose. Other packages may have had to move with them."""
    switches: tuple[str, ...] = ()


def edited(lab: Lab, candidate: Candidate, changes: Changes, *, insist: bool = False) -> Candidate | None:
    """Returns the candidate with these changes and what they require.

    With `insist`, changes that break a declared requirement are made all the same, as a freeze may have them.
    """
    environment = lab.change(candidate.environment, changes)
    if insist and not (environment and _removals_hold(environment, changes)):
        environment = lab.change(candidate.environment, changes, force=True)
    if not environment:
        return None
    edits = dict(candidate.edits)
    for axis, asked in changes.items():
        edits[axis] = ANY if asked == ANY else environment.axes.get(axis)
    return Candidate(environment, edits, candidate.switches)


def switched(lab: Lab, candidate: Candidate, name: str) -> Candidate | None:
    environment = lab.with_switch(candidate.environment, name)
    if not environment:
        return None
    return Candidate(environment, candidate.edits, (*candidate.switches, name))


def with_what_fits(lab: Lab, candidate: Candidate, wanted: Mapping[str, str], holding: Changes) -> Candidate | None:
    """Returns the candidate with the changes in `holding`, and with each wanted version that the requirements allow."""
    attempt = lab.change(candidate.environment, holding, toward=wanted)
    if not attempt:
        return None
    fitting = {name: version for name, version in wanted.items() if attempt.axes.get(name) == version}
    environment = lab.change(candidate.environment, {**holding, **fitting})
    if not environment or environment == candidate.environment:
        return None
    return replace(candidate, environment=environment)


def on_release(lab: Lab, origin: Environment, candidate: Candidate, version: str) -> Candidate | None:
    """Returns the known-good environment of that release, with those of the candidate's edits that it needs."""
    environment = lab.known_good(version)
    if not environment:
        return None
    moved = carried_onto(lab, origin, candidate, environment)
    if not moved:
        return None
    return replace(moved, edits={**moved.edits, origin.framework_axis: version})


def carried_onto(lab: Lab, origin: Environment, candidate: Candidate, base: Environment) -> Candidate | None:
    """Makes the candidate's edits in another environment. A pin that does not fit there is left behind."""
    environment = base
    for axis, version in candidate.edits.items():
        if axis in (origin.framework_axis, "cuda", "cudnn"):  # Each release has a CUDA of its own.
            continue
        if change := _change_for_edit(axis, version, origin, environment):
            changed = lab.change(environment, change)
            if not changed and axis == "python":
                return None
            environment = changed or environment
    carried: Candidate | None = Candidate(environment, candidate.edits)
    for name in candidate.switches:
        carried = switched(lab, carried, name) if carried else None
    return carried


def _change_for_edit(axis: str, version: str | None, origin: Environment, environment: Environment) -> Changes:
    """Returns the change that repeats an edit in this environment, or none if the environment satisfies the edit.

    An edit away from the user's version is satisfied by any version that lies as far, or further, in that direction.
    """
    present = environment.axes.get(axis)
    if version == present or (version == ANY and present):
        return {}
    if version is None or version == ANY or "+" in version:
        return {axis: version}
    original = origin.axes.get(axis)
    is_downgrade = original is None or version_key(version) < version_key(original)
    if present and (version_key(present) < version_key(version)) == is_downgrade:
        return {}
    if axis in PLATFORM_AXES:
        return {axis: minor(version)}
    return {axis: f"<={version}" if is_downgrade else f">={version}"}


def _removals_hold(environment: Environment, changes: Changes) -> bool:
    """Tells whether the packages that the changes remove are gone. One that another package requires comes back."""
    return all(axis not in environment.axes for axis, version in changes.items() if version is None)
