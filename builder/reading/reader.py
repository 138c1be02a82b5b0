"""The questions that can be put to an index's releases. If one cannot be answered, the caller goes on without."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from builder.model.environment import Environment
from builder.model.errors import Fault
from builder.model.upstream import Change, Forecast, Suggestion
from builder.reading.changes import Installed, change_between
from builder.reading.errors import Error
from builder.reading.forecasts import Versions, forecast_between, forecasts
from builder.reading.lookup import suggestion_for
from builder.reading.moves import moved_names
from builder.reading.ranges import TOO_LONG, Downloader, ReadingEnded, Unreadable
from builder.reading.wheels import Shelf
from builder.resolve.index import Index
from builder.resolve.index_session import IndexSession
from builder.system import progress, threads

T = TypeVar("T")

MOST_BYTES = 150 * 10**6
MOST_SECONDS = 30
"""One question may take about as long as one trial of a TensorFlow that has yet to be downloaded."""
_GOING_ON = "Going on without reading the releases"


class Reader:
    def __init__(self, index: Index, folder: Path) -> None:
        """`folder` keeps what has been downloaded."""
        self._index = index
        self._folder = folder

    def forecasts(self, error: Error, environment: Environment, versions: Versions) -> list[Forecast]:
        found: list[Forecast] = []  # If the reading ends early, this keeps those that came before.
        self._ask(lambda shelf: found.extend(forecasts(shelf, error, environment, versions)))
        return list(found)

    def forecast_between(
        self, error: Error, axis: str, *, good: Environment, bad: Environment, versions: Sequence[str]
    ) -> Forecast | None:
        if not _has_releases(axis, good, bad):
            return None
        return self._ask(lambda shelf: forecast_between(shelf, error, axis, good=good, bad=bad, versions=versions))

    def change_between(self, error: Error, axis: str, *, good: Environment, bad: Environment) -> Change | None:
        if not _has_releases(axis, good, bad):
            return None
        return self._ask(lambda shelf: change_between(shelf, error, axis, good=good.packages, bad=bad.packages))

    def moved_names(self, names: Sequence[str], *, good: Environment, bad: Environment) -> dict[str, str]:
        return self._ask(lambda shelf: moved_names(shelf, names, good=good.packages, bad=bad.packages)) or {}

    def suggestion_for(self, error: Error, logged: Installed) -> Suggestion | None:
        return self._ask(lambda shelf: suggestion_for(shelf, error, logged))

    def _ask(self, question: Callable[[Shelf], T]) -> T | None:
        """Returns None if the reading cannot go on. It runs in a thread, so that no slow index can hold this one up."""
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
        except Exception as error:  # The code is anyone's, and no surprise in it may cost the user a search.
            progress.note(f"{_GOING_ON}, after an unexpected {type(error).__name__}.")
        return None

    def _answer(self, question: Callable[[Shelf], T]) -> T:
        with IndexSession(self._index.variables) as session:
            downloader = Downloader(session, size=MOST_BYTES, seconds=MOST_SECONDS)
            return question(Shelf(self._index, self._folder, downloader))


def _has_releases(axis: str, *sides: Environment) -> bool:
    """Tells whether the axis is a package that both sides have from an index."""
    return all(axis in side.packages and axis not in side.revisions for side in sides)
