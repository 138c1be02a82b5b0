"""Choosing the framework's release and Python together with the project's other requirements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from builder.model.errors import Unbuildable
from builder.model.lock import Lock
from builder.model.options import Pins
from builder.model.versions import version_key
from builder.requirements.needs import Listed, Needs
from builder.resolve.conflicts import explain_conflict, in_words, refuse_broken_sources, smallest_conflict
from builder.resolve.fitting import Fitting
from builder.resolve.locker import Locker
from builder.resolve.pairs import Pair


@dataclass(frozen=True, kw_only=True)
class Leniency:
    """Which rules may be broken to get a lock. LockRequest describes the two fields."""

    force_pins: bool
    known_good_limits: bool


_STRICT = Leniency(force_pins=False, known_good_limits=True)
_PINS_FORCED = Leniency(force_pins=True, known_good_limits=True)
_PINS_FORCED_WITHOUT_LIMITS = Leniency(force_pins=True, known_good_limits=False)

LockPair = Callable[[Pair, Leniency], Lock]
"""Locks the project for one pair, or raises Unbuildable."""


@dataclass(frozen=True)
class Choice:
    """The pair that was chosen, and its lock."""

    pair: Pair
    lock: Lock
    reason: str | None
    """Why this is not the pair that envbuild would usually take, in words for the user. None if it is."""


def choose(pairs: Sequence[Pair], needs: Needs, pins: Pins, locker: Locker, lock_pair: LockPair) -> Choice:
    """Locks the first pair that the requirements fit, preferring a Python that they all have wheels for."""
    fitting = Fitting(locker, needs)
    without_wheels = fitting.without_wheels(pairs)
    ranked = sorted(pairs, key=lambda pair: len(without_wheels[pair.python]))
    failures: list[Unbuildable] = []
    for leniency in _leniencies(pairs):
        remaining = list(ranked)
        while remaining:
            pair = remaining.pop(0)
            try:
                lock = lock_pair(pair, leniency)
            except Unbuildable as failure:
                if not failures:
                    refuse_broken_sources(fitting, ranked)
                failures.append(failure)
                remaining = _still_possible(remaining, pair.python, fitting, leniency)
                continue
            return Choice(pair, lock, _reason(pair, pairs, without_wheels, fitting, leniency))
    conflict = explain_conflict(fitting, needs, pins, ranked)
    raise conflict or failures[-1]


def _leniencies(pairs: Sequence[Pair]) -> list[Leniency]:
    """Returns the leniencies to try, the strictest first.

    A pinned release is reproduced with all the project's pins. One that envbuild picks should suit them, if any does.
    """
    release_is_open = len({pair.release for pair in pairs}) > 1
    if release_is_open:
        return [_STRICT, _PINS_FORCED, _PINS_FORCED_WITHOUT_LIMITS]
    return [_PINS_FORCED, _PINS_FORCED_WITHOUT_LIMITS]


def _still_possible(remaining: list[Pair], python: str, fitting: Fitting, leniency: Leniency) -> list[Pair]:
    """Returns the remaining pairs without those on this Python that are newer than the newest release that fits.

    The resolver finds that release in one query, which saves trying the newer ones in turn.
    """
    on_this_python = [pair for pair in remaining if pair.python == python]
    if not on_this_python:
        return remaining
    newest = fitting.newest_release(fitting.everything, on_this_python, force_pins=leniency.force_pins)
    if newest:
        ruled_out = {pair for pair in on_this_python if version_key(pair.release.version) > version_key(newest)}
    else:
        ruled_out = set(on_this_python)
    return [pair for pair in remaining if pair not in ruled_out]


def _reason(
    chosen: Pair,
    pairs: Sequence[Pair],
    without_wheels: Mapping[str, list[Listed]],
    fitting: Fitting,
    leniency: Leniency,
) -> str | None:
    """Says why the chosen pair is not the first of the pairs, or returns None if it is."""
    expected = pairs[0]
    if chosen == expected:
        return None
    reasons = []
    lacking = [listed for listed in without_wheels[expected.python] if listed not in without_wheels[chosen.python]]
    if lacking:
        reasons.append(f"{lacking[0]} has no wheel for Python {expected.python}")
        # That explains the Python. The release needs a reason too, unless it is the first one on that Python.
        expected = next(pair for pair in pairs if pair.python == chosen.python)
    if chosen != expected:
        reasons.append(_why_not(expected, fitting, leniency))
    return f"Taking {chosen}, since {', and '.join(reasons)}."


def _why_not(pair: Pair, fitting: Fitting, leniency: Leniency) -> str:
    def fits(listed: list[Listed]) -> bool:
        return fitting.fits_any(listed, [pair], force_pins=leniency.force_pins)

    if not fits(fitting.everything):
        culprits = smallest_conflict(fitting.everything, fits)
        if culprits:
            return f"{pair} cannot be installed with {in_words(culprits)}"
    return f"{pair} could not be locked with the requirements"
