"""Reading the source of releases, to forecast where a failure begins and to show what changed there.

The answers are kept beside the trial log. The network may answer differently another time, and a search that is
resumed must choose as it did before.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from builder.diagnose.error import Error
from builder.lab.candidates import Candidates
from builder.model.environment import Environment
from builder.model.failures import signature
from builder.model.fingerprint import fingerprint
from builder.model.trial import Outcome, Trial
from builder.model.upstream import Change, Forecast
from builder.redaction.variables import known_secrets
from builder.search.verdict import Culprit
from builder.system.files import write_atomically
from builder.upstream.reader import ReleaseReader

T = TypeVar("T")


class Forecaster:
    """A ReleaseReader whose answers are stored. `Lab` in search/lab.py describes the forecasts.

    Only an exception says what to look for in the source, so other failures get no answer.
    """

    def __init__(self, reader: ReleaseReader, candidates: Candidates, log_folder: Path) -> None:
        self._reader = reader
        self._candidates = candidates
        self._folder = log_folder / "readings"

    def forecasts(self, environment: Environment, failure: Trial) -> list[Forecast]:
        if failure.outcome is not Outcome.EXCEPTION:
            return []

        def versions(axis: str) -> list[str]:
            return self._candidates.versions(environment, axis)

        def read() -> list[Forecast]:
            return self._reader.forecasts(Error.of_trial(failure), environment, versions)

        return self._cached(["forecasts", environment.axes, _key_of(failure)], list[Forecast], read)

    def forecast_between(self, axis: str, *, good: Environment, bad: Environment, failure: Trial) -> Forecast | None:
        if failure.outcome is not Outcome.EXCEPTION:
            return None

        def read() -> Forecast | None:
            versions = self._candidates.versions(bad, axis)
            return self._reader.forecast_between(Error.of_trial(failure), axis, good=good, bad=bad, versions=versions)

        return self._cached(["between", axis, good.axes, bad.axes, _key_of(failure)], Forecast | None, read)

    def change_behind(self, culprit: Culprit) -> Change | None:
        """Returns what changed upstream between a culprit's two sides, if the source shows it."""
        if not culprit.failure:
            return None
        good, bad = culprit.sides
        return self.change_between(culprit.package, good=good, bad=bad, failure=culprit.failure)

    def change_between(self, axis: str, *, good: Environment, bad: Environment, failure: Trial) -> Change | None:
        if failure.outcome is not Outcome.EXCEPTION:
            return None

        def read() -> Change | None:
            return self._reader.change_between(Error.of_trial(failure), axis, good=good, bad=bad)

        return self._cached(["change", axis, good.axes, bad.axes, _key_of(failure)], Change | None, read)

    def moved_names(self, names: Sequence[str], *, good: Environment, bad: Environment) -> dict[str, str]:
        read = partial(self._reader.moved_names, names, good=good, bad=bad)
        return self._cached(["moves", names, good.axes, bad.axes], dict[str, str], read)

    def _cached(self, question: object, shape: Any, read: Callable[[], T]) -> T:
        """Returns the stored answer. If there is none, or it has another shape, calls `read` and stores the result."""
        path = self._folder / fingerprint(question)
        with suppress(FileNotFoundError, UnicodeDecodeError, msgspec.MsgspecError):
            return cast(T, msgspec.json.decode(path.read_bytes(), type=shape))
        answer = read()
        write_atomically(path, msgspec.json.encode(answer), durable=False)
        return answer


def _key_of(failure: Trial) -> str:
    """Returns the failure's signature with secrets hidden, so that none can be guessed from a file name made of it."""
    return signature(failure.with_output_mapped(known_secrets().hidden))
