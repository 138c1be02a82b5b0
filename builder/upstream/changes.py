"""What changed between a release that is free of an error and one that has it."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress

from builder.catalog.keras import KERAS, has_separate_keras
from builder.diagnose.error import Error
from builder.model.framework import default_framework
from builder.model.trial import LibraryFrame
from builder.model.upstream import Change, Dependent, Side, Sought
from builder.model.versions import version_key
from builder.upstream.errors import (
    asking_frame,
    changed_functions,
    package_providing,
    symptoms_of,
    use_of_the_name,
)
from builder.upstream.history import History, Neighbours, sources_by_version, sources_of
from builder.upstream.ranges import Unreadable
from builder.upstream.sources import Sources
from builder.upstream.symptoms import ChangedFunctions, Sighting, Symptom
from builder.upstream.wheels import RemoteWheels

Installed = Mapping[str, str]
"""The version of each package, as far as it is known."""


def change_between(wheels: RemoteWheels, error: Error, axis: str, *, good: Installed, bad: Installed) -> Change | None:
    """Returns the difference that fits the error, in the very release that brought it."""
    good_sources = sources_of(wheels, axis, good)
    bad_sources = sources_of(wheels, axis, bad)
    symptom = distinguishing_symptom(error, good=good_sources, bad=bad_sources)
    if not symptom:
        return None
    in_good = symptom.look_in(good_sources)
    if isinstance(symptom, ChangedFunctions):
        symptom = symptom.only(in_good.subject)
    in_bad = symptom.look_in(bad_sources)

    package = _package_that_changed(axis, [in_good, in_bad], good=good, bad=bad)
    pair = Neighbours(good[package], bad[package])
    releases = wheels.releases(package)
    if symptom.sought is not Sought.FUNCTION:  # Of several changes to a function, the nearest need not be the one.
        history = History(symptom, list(releases), sources_by_version(wheels, package, bad))
        pair = history.change_between(good=pair.good, bad=pair.bad) or pair
        in_good = history.sighting(pair.good) or in_good
        in_bad = history.sighting(pair.bad) or in_bad

    low, high = sorted([pair.good, pair.bad], key=version_key)
    return Change(
        package=package,
        sought=symptom.sought,
        subject=in_bad.subject if symptom.sought is Sought.MESSAGE else in_good.subject,
        keyword=in_good.keyword,
        good=Side(pair.good, releases.get(pair.good), in_good.excerpt),
        bad=Side(pair.bad, releases.get(pair.bad), in_bad.excerpt),
        is_adjacent=not any(version_key(low) < version_key(version) < version_key(high) for version in releases),
        changelog=wheels.wheel(package, high).changelog(),
        dependent=_dependent(wheels, error, bad_sources, bad),
    )


def distinguishing_symptom(error: Error, *, good: Sources, bad: Sources) -> Symptom | None:
    """Returns the first symptom that the bad release shows and the good one does not."""
    with suppress(Unreadable):
        for symptom in _every_symptom(error, bad):
            if symptom and symptom.look_in(bad).fails and not symptom.look_in(good).fails:
                return symptom
    return None


def _every_symptom(error: Error, bad: Sources) -> Iterator[Symptom | None]:
    """Yields the usual symptoms, and then two that are too weak to lead a search but can tell two releases apart."""
    yield from symptoms_of(error, bad)
    yield use_of_the_name(error, bad)
    yield changed_functions(error, bad)


def _package_that_changed(axis: str, sightings: list[Sighting], *, good: Installed, bad: Installed) -> str:
    """Returns the package in which the change lies: the axis, or the Keras that came with another TensorFlow."""
    if axis not in default_framework().builds:
        return axis
    both_have_keras = all(KERAS in side and has_separate_keras(side[axis]) for side in (good, bad))
    files = [sighting.excerpt.file for sighting in sightings if sighting.excerpt]
    is_in_keras = any(file.startswith(f"{KERAS}/") for file in files)
    return KERAS if both_have_keras and is_in_keras and good[KERAS] != bad[KERAS] else axis


def _dependent(wheels: RemoteWheels, error: Error, changed: Sources, installed: Installed) -> Dependent | None:
    """Returns the package that asked for what is missing, unless that is the one which changed."""
    frame = asking_frame(error)
    if not frame or changed.is_home_of(package_providing(frame.file)):
        return None
    package = package_providing(frame.file)
    is_an_import = error.summary.startswith(("ImportError", "ModuleNotFoundError"))
    newest = None
    if package in installed and package not in default_framework().packages:
        with suppress(Unreadable):
            newest = _newest_that_is_unchanged(wheels, frame, package, installed[package])
    return Dependent(package=package, version=installed.get(package), imports=is_an_import, newest=newest)


def _newest_that_is_unchanged(wheels: RemoteWheels, frame: LibraryFrame, package: str, installed: str) -> str | None:
    """Returns the package's newest release, if that still has the frame's statement and all that surrounds it.

    A release that has caught up often keeps the old line, under another `if` or in a `try`.
    """
    newest = max(wheels.releases(package), key=version_key, default=None)
    if not newest or newest == installed:
        return newest
    around_the_line = set()
    for file in Sources(wheels, package, installed).namesakes(frame.file):
        for statement in file.tree.body:
            if statement.lineno <= frame.line <= (statement.end_lineno or 0):
                around_the_line.add(ast.dump(statement))
    for file in Sources(wheels, package, newest).namesakes(frame.file):
        if any(ast.dump(statement) in around_the_line for statement in file.tree.body):
            return newest
    return None
