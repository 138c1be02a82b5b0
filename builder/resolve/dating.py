"""Resolving as of a day, and keeping as much of that day as possible where it cannot be honoured."""

import datetime
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from builder.catalog.releases import Release, resolved_versions
from builder.index.uv_failures import BuildFailed
from builder.model.errors import Unbuildable
from builder.model.framework import Framework
from builder.model.wording import some_of
from builder.resolve.pypi import Query, Resolution

Resolve = Callable[[Query], Resolution]

_MOST_NAMES_SHOWN = 4
_NO_UPLOAD_TIMES = (
    "The index gives no upload times, so no date can be honoured. Where they have no pin, {framework}'s own packages "
    "are those that envbuild has on record for its release, and the others are the newest that fit."
)


@dataclass(frozen=True)
class Dated:
    """A resolution that was asked for as of a day."""

    resolution: Resolution
    dropped: str | None = None
    """Why the day was not honoured and what was taken instead, in words for the user. None if it was honoured."""


def resolve_as_of(query: Query, release: Release, build: str, resolve: Resolve) -> Dated:
    """Resolves the query as of its day if that can be done. If not, the framework's companions still keep to it."""
    day = query.as_of
    if not day or day >= datetime.date.today():  # Nothing is newer, whether or not the index gives dates.
        return Dated(resolve(replace(query, as_of=None)))
    try:
        return Dated(resolve(query))
    except Unbuildable as refusal:
        obstacle = refusal

    try:
        companions = resolve(replace(query, requirements=[f"{build}=={release.version}"])).versions
    except Unbuildable:
        companions = resolved_versions(release, query.python)
        newest = _resolve_holding(companions, replace(query, as_of=None), resolve)
    else:
        newest = resolve(replace(query, as_of=None, preferences={**query.preferences, **companions}))
    if not newest.as_of:
        return Dated(newest, _NO_UPLOAD_TIMES.format(framework=release.framework))

    pinned = {canonicalize_name(name) for name in query.undated}
    if undated := sorted(set(newest.undated) - pinned):
        with suppress(Unbuildable):
            resolution = resolve(replace(query, undated=[*query.undated, *undated]))
            names = some_of(undated, most=_MOST_NAMES_SHOWN)
            return Dated(resolution, f"The index gives no upload times for {names}, so {day} limits only the others.")
    kept = release.framework if companions else None
    return Dated(newest, _why_dropped(day, obstacle, newest, pinned, kept))


def _resolve_holding(recorded: Mapping[str, str], query: Query, resolve: Resolve) -> Resolution:
    """Resolves with the recorded versions as constraints or, failing that, as preferences.

    The constraints send the other packages back to releases that suit those versions.
    """
    requirements = [Requirement(line) for line in [*query.requirements, *query.overrides]]
    decided = {
        *query.preferences,
        *(canonicalize_name(each.name) for each in requirements if each.specifier or each.url),
    }
    held = [f"{name}=={version}" for name, version in recorded.items() if name not in decided]
    query = replace(query, preferences={**recorded, **query.preferences})
    with suppress(Unbuildable):
        return resolve(replace(query, constraints=[*query.constraints, *held]))
    return resolve(query)


def _why_dropped(
    day: datetime.date, obstacle: Unbuildable, newest: Resolution, pinned: Collection[str], kept: Framework | None
) -> str:
    """Says why the day was not honoured. `kept` is the framework whose companions still keep to it."""
    if isinstance(obstacle, BuildFailed) and obstacle.packages:
        reason = f"{obstacle.packages[0]} does not build with the releases of {day}"
    else:
        reason = f"The releases of {day} do not meet the requirements"
    later = sorted(name for name, uploaded in newest.days.items() if uploaded > day and name not in pinned)
    text = f"{reason}, so that date is dropped"
    if kept:
        text += f" except for {kept}'s own packages, where they fit"
    if later:
        text += f". Newer than it: {some_of(later, most=_MOST_NAMES_SHOWN)}"
    return f"{text}."
