"""The questions that can be put to an index's releases. If one cannot be answered, the caller goes on without."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from builder.catalog.keras import KERAS, has_keras_3
from builder.diagnose.error import Error
from builder.index.releases import Index
from builder.index.session import IndexSession
from builder.model.environment import Environment
from builder.model.errors import Fault
from builder.model.upstream import Change, Forecast, Suggestion
from builder.model.versions import major
from builder.system import progress, threads
from builder.upstream.changes import Installed, change_between, distinguishing_symptom
from builder.upstream.errors import MOST_PACKAGES, shown_symptom, suspects_of
from builder.upstream.history import History, sources_by_version, sources_of
from builder.upstream.lookup import suggestion_for
from builder.upstream.moves import moved_names
from builder.upstream.ranges import TOO_LONG, Downloader, ReadingEnded, Unreadable
from builder.upstream.symptoms import ChangedFunctions
from builder.upstream.wheels import RemoteWheels

T = TypeVar("T")
MOST_BYTES = 150 * 10**6
MOST_SECONDS = 30
"""The time limit of one question: about as long as one trial of a TensorFlow that has yet to be downloaded."""
_GOING_ON = "Going on without reading the releases"
Versions = Callable[[str], Sequence[str]]
"""A function that returns the versions that a search may give to an axis."""


class ReleaseReader:
    def __init__(self, index: Index, folder: Path) -> None:
        """`folder` keeps what has been downloaded."""
        self._index = index
        self._folder = folder
        self._wheels: RemoteWheels | None = None

    def forecasts(self, error: Error, environment: Environment, versions: Versions) -> list[Forecast]:
        found: list[Forecast] = []  # If the reading ends early, this keeps those that came before.
        self._ask(lambda wheels: found.extend(_forecasts(wheels, error, environment, versions)))
        return list(found)

    def forecast_between(
        self, error: Error, axis: str, *, good: Environment, bad: Environment, versions: Sequence[str]
    ) -> Forecast | None:
        if not _has_releases(axis, good, bad):
            return None
        return self._ask(lambda wheels: _forecast_between(wheels, error, axis, good=good, bad=bad, versions=versions))

    def change_between(self, error: Error, axis: str, *, good: Environment, bad: Environment) -> Change | None:
        if not _has_releases(axis, good, bad):
            return None
        return self._ask(lambda wheels: change_between(wheels, error, axis, good=good.packages, bad=bad.packages))

    def moved_names(self, names: Sequence[str], *, good: Environment, bad: Environment) -> dict[str, str]:
        return self._ask(lambda wheels: moved_names(wheels, names, good=good.packages, bad=bad.packages)) or {}

    def suggestion_for(self, error: Error, logged: Installed) -> Suggestion | None:
        return self._ask(lambda wheels: suggestion_for(wheels, error, logged))

    def _ask(self, question: Callable[[RemoteWheels], T]) -> T | None:
        """Returns the answer to a question, or None if reading fails or passes its limits.

        The question runs in a thread, so that a slow index cannot hold the caller up.
        """
        running = threads.in_background(partial(self._answer, question))
        with progress.working("Reading releases"):
            threads.wait_for_any([running], seconds=MOST_SECONDS)
        try:
            if not running.done():
                raise ReadingEnded(TOO_LONG)
            return running.result()
        except Unreadable:
            pass  # The release that was seen to fail has no wheel, or no code that can be followed.
        except ReadingEnded as end:
            progress.note(f"{_GOING_ON}, since {end}.")
        except Fault as fault:
            progress.note(f"{_GOING_ON}. {fault.message}")
        except Exception as error:  # A release may hold any code, and no surprise in it may end the user's search.
            progress.note(f"{_GOING_ON}, after an unexpected {type(error).__name__}.")
        return None

    def _answer(self, question: Callable[[RemoteWheels], T]) -> T:
        """Asks with the wheels that are open already, unless the last question went wrong or is still running."""
        wheels, self._wheels = self._wheels, None
        if not wheels:
            wheels = RemoteWheels(self._index, self._folder, Downloader(IndexSession(self._index.variables)))
        with wheels.downloader.within(size=MOST_BYTES, seconds=MOST_SECONDS):
            answer = question(wheels)
        self._wheels = wheels
        return answer


def _forecasts(wheels: RemoteWheels, error: Error, environment: Environment, versions: Versions) -> Iterator[Forecast]:
    """Yields the nearest change that ends the error, for each axis of the first package whose source shows it."""
    installed = environment.packages
    for package in _suspects(error, environment):
        symptom = shown_symptom(error, sources_of(wheels, package, installed))
        if not symptom:
            continue
        for axis, possible in _axes_of(package, environment, versions).items():
            history = History(symptom, possible, sources_by_version(wheels, axis, installed))
            # A TensorFlow whose usual Keras is free of the symptom has no need to move.
            own = history.sighting(installed[axis])
            if own and own.fails and (pair := history.nearest_change(installed[axis])):
                yield Forecast(axis, pair.good, pair.bad, symptom.sought)
        return


def _forecast_between(
    wheels: RemoteWheels, error: Error, axis: str, *, good: Environment, bad: Environment, versions: Sequence[str]
) -> Forecast | None:
    """Predicts where the boundary lies between two environments that have been tried."""
    good_sources = sources_of(wheels, axis, good.packages)
    symptom = distinguishing_symptom(error, good=good_sources, bad=sources_of(wheels, axis, bad.packages))
    if not symptom:
        return None
    sources = sources_by_version(wheels, axis, bad.packages)
    pair = History(symptom, versions, sources).change_between(good=good.packages[axis], bad=bad.packages[axis])
    if not pair:
        return None
    if isinstance(symptom, ChangedFunctions):  # If they changed more than once, any of those may be the one.
        changed_once = symptom.as_in(good_sources) == symptom.as_in(sources(pair.good))
        if not changed_once:
            return None
    return Forecast(axis, pair.good, pair.bad, symptom.sought)


def _has_releases(axis: str, *sides: Environment) -> bool:
    """Tells whether the axis is a package that both sides have from an index."""
    return all(axis in side.packages and axis not in side.revisions for side in sides)


def _suspects(error: Error, environment: Environment) -> list[str]:
    """Returns the environment's packages that are worth reading, the likeliest first.

    Keras is read together with TensorFlow. A package from a repository has no releases to read.
    """
    packages = []
    for package in suspects_of(error):
        if package in environment.framework.packages:
            package = environment.framework_axis
        if package in environment.packages and package not in environment.revisions:
            packages.append(package)
    return list(dict.fromkeys(packages))[:MOST_PACKAGES]


def _axes_of(package: str, environment: Environment, versions: Versions) -> dict[str, Sequence[str]]:
    """Returns the axes that can change the package's code, each with its versions.

    Keras 3 comes first: it can move while TensorFlow stays, which is the smaller change.
    """
    axes: dict[str, Sequence[str]] = {}
    if (
        package in environment.framework.packages
        and has_keras_3(environment.framework_version)
        and KERAS in environment.packages
    ):
        own_major = major(environment.packages[KERAS])
        axes[KERAS] = [version for version in versions(KERAS) if major(version) == own_major]
    axes[package] = versions(package)
    if package == environment.framework_axis and not environment.is_legacy:
        axes[package] = [version for version in axes[package] if not environment.framework.is_legacy(version)]
    return axes
