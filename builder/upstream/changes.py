"""What changed between a release that is free of an error and one that has it."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress

from builder.catalog.keras import has_separate_keras
from builder.model.environment import FRAMEWORK, KERAS, TENSORFLOW, TENSORFLOW_CPU
from builder.model.trial import LibraryFrame
from builder.model.upstream import Change, Dependent, Side, Sought
from builder.model.versions import version_key
from builder.upstream.errors import Error, changed_functions, package_with, symptoms_of, use_of_the_name
from builder.upstream.history import History, Pair, sources_by_version, sources_of
from builder.upstream.ranges import Unreadable
from builder.upstream.sources import Sources
from builder.upstream.symptoms import ChangedFunctions, Sighting, Symptom
from builder.upstream.wheels import Shelf

Installed = Mapping[str, str]
"""The version of each package, as far as it is known."""


def change_between(shelf: Shelf, error: Error, axis: str, *, good: Installed, bad: Installed) -> Change | None:
    """Returns the difference that fits the error, in the very release that brought it."""
    good_sources = sources_of(shelf, axis, good)
    bad_sources = sources_of(shelf, axis, bad)
    symptom = telling_symptom(error, good=good_sources, bad=bad_sources)
    if not symptom:
        return None
    in_good = symptom.look_in(good_sources)
    if isinstance(symptom, ChangedFunctions):
        symptom = symptom.only(in_good.subject)
    in_bad = symptom.look_in(bad_sources)

    package = _package_that_changed(axis, [in_good, in_bad], good=good, bad=bad)
    pair = Pair(good[package], bad[package])
    releases = shelf.releases(package)
    if symptom.sought is not Sought.FUNCTION:  # Of several changes to a function, the nearest need not be the one.
        history = History(symptom, list(releases), sources_by_version(shelf, package, bad))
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
        changelog=shelf.wheel(package, high).changelog(),
        dependent=_dependent(shelf, error, bad_sources, bad),
    )


def telling_symptom(error: Error, *, good: Sources, bad: Sources) -> Symptom | None:
    """Returns the first symptom that the bad release shows and the good one does not."""
    with suppress(Unreadable):
        for symptom in _every_symptom(error, bad):
            if symptom and symptom.look_in(bad).fails and not symptom.look_in(good).fails:
                return symptom
    return None


def _every_symptom(error: Error, bad: Sources) -> Iterator[Symptom | None]:
    """The last two say too little to lead a search, and enough to tell two releases apart."""
    yield from symptoms_of(error, bad)
    yield use_of_the_name(error, bad)
    yield changed_functions(error, bad)


def _package_that_changed(axis: str, sightings: list[Sighting], *, good: Installed, bad: Installed) -> str:
    """A change that came with another TensorFlow is often one in its Keras."""
    if axis not in (TENSORFLOW, TENSORFLOW_CPU):
        return axis
    both_have_keras = all(KERAS in side and has_separate_keras(side[axis]) for side in (good, bad))
    files = [sighting.excerpt.file for sighting in sightings if sighting.excerpt]
    is_in_keras = any(file.startswith(f"{KERAS}/") for file in files)
    return KERAS if both_have_keras and is_in_keras and good[KERAS] != bad[KERAS] else axis


def _dependent(shelf: Shelf, error: Error, changed: Sources, installed: Installed) -> Dependent | None:
    """Returns the package that asked for what is missing, if that is another than the one which changed."""
    frame = error.asking_frame
    if not frame or changed.is_home_of(package_with(frame.file)):
        return None
    package = package_with(frame.file)
    is_an_import = error.message.startswith(("ImportError", "ModuleNotFoundError"))
    newest = None
    if package in installed and package not in FRAMEWORK:
        with suppress(Unreadable):
            newest = _newest_that_is_unchanged(shelf, frame, package, installed[package])
    return Dependent(package=package, version=installed.get(package), imports=is_an_import, newest=newest)


def _newest_that_is_unchanged(shelf: Shelf, frame: LibraryFrame, package: str, own: str) -> str | None:
    """Returns the package's newest release, if that still has the frame's statement and all that surrounds it.

    A release that has caught up often keeps the old line, under another `if` or in a `try`.
    """
    newest = max(shelf.releases(package), key=version_key, default=None)
    if not newest or newest == own:
        return newest
    around_the_line = set()
    for file in Sources(shelf, package, own).namesakes(frame.file):
        for statement in file.tree.body:
            if statement.lineno <= frame.line <= (statement.end_lineno or 0):
                around_the_line.add(ast.dump(statement))
    for file in Sources(shelf, package, newest).namesakes(frame.file):
        if any(ast.dump(statement) in around_the_line for statement in file.tree.body):
            return newest
    return None
