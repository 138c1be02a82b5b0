"""Deciding that a script has stalled, from its progress and from whether its processes do anything."""

import contextlib
import os
from collections import deque
from typing import Any, Deque, Dict, Optional, Set, Tuple

from .. import channel

# These four limits are multiples of the idle limit. An open pass is one over data of unknown length.
BUSY_IN_FIT = 6
BUSY_ELSEWHERE = 30
OPEN_PASS = 15
LONG_OPEN_PASS = 3
LONG_PASS_STEPS = 10000
SLOWEST_STEP_MARGIN = 5
FIRST_STEP_MARGIN = 3
"""XLA compiles again for a batch of another size and for validation, which may take this many first steps."""
LONGEST_TUNING_WAIT = 65
"""The most seconds that closing a tf.data iterator may take. It can wait for the thread that tunes the iterator, which
sleeps for up to the iterator's age, and for a minute at most."""
BUSY_SHARE = 0.1
"""The share of busy samples that still counts as idle. Polling threads wake now and then in a deadlock too."""
KNOWN_STALL_SHARE = 1 / 8
GOOD_RUN_MARGIN = 5
LEAST_SECONDS = 3
"""At a known stall, the limit is the longest of these: a share of the usual one, so many good runs, and seconds."""


class Watchdog:
    def __init__(
        self,
        idle_seconds: float,
        start_factor: float = 1,
        limit_open_passes: bool = True,
        known_stall: Optional[Dict[str, Any]] = None,
    ) -> None:
        """`known_stall` is a KnownStall of model/trial.py."""
        self.seconds_at_known_stall = 0.0
        """The longest time for which the script has looked like the known stall."""
        self._known_stall = known_stall
        self._last_elsewhere = 0.0
        self._lines: Set[str] = set()
        """The user's lines that the threads are running."""
        self._last_seen: Dict[str, float] = {}
        self._idle = idle_seconds
        self._start_factor = start_factor
        self._limit_open_passes = limit_open_passes
        self._last_progress = 0.0
        self._asleep_until = 0.0
        self._slowest_step = 0.0
        self._slowest_first_step = 0.0
        self._in_fit = False
        self._iterators_since: Optional[float] = None
        """The earliest moment at which the script can have opened an iterator."""
        self._last_work = 0.0
        """When two samples in a row were last busy. A single one may be a thread that polls."""
        self._is_inside_an_epoch = False
        self._stepping = False
        self._open_since: Optional[float] = None
        self._open_steps = 0
        self._evaluating = False
        self._is_infinite = False
        self._samples: Deque[Tuple[float, bool]] = deque()

    def event(self, now: float, event: Dict[str, Any]) -> None:
        kind = event["event"]
        if kind == "snapshot":
            self._lines = _users_lines(event["stacks"])
        if kind == "sleep":
            self._asleep_until = max(self._asleep_until, now + event["seconds"])
            return
        if kind in ("fit", "infinite_data"):
            self._is_infinite = kind == "infinite_data" or bool(event.get("infinite"))
        if kind == "step":
            # A first step holds tracing and compilation, so it says little about the later ones.
            if self._stepping:
                self._slowest_step = max(self._slowest_step, event["seconds"])
            else:
                self._slowest_first_step = max(self._slowest_first_step, event["seconds"] * event["count"])
            self._stepping = True
            self._open_steps += event["count"]
        elif kind == "fit":
            self._in_fit = event["running"]
            self._stepping = False
            self._open_since = None
        elif kind == "open_pass":
            self._open_since = now if event["open"] else None
            self._open_steps = 0
            self._evaluating = event.get("evaluating", False)
        elif kind not in ("beat", "imported"):
            return
        self._last_progress = now
        self._is_inside_an_epoch = kind == "step" and self._in_fit
        if kind in ("imported", "fit", "step") and self._iterators_since is None:
            self._iterators_since = now

    def sample(self, now: float, busy: bool) -> Optional[Dict[str, Any]]:
        """Returns a Stall of runtime/facts.py, or None if the script has not stalled."""
        if busy and self._samples and self._samples[-1][1]:
            self._last_work = now
        self._samples.append((now, busy))
        while self._samples[0][0] < now - self._idle_limit(self._idle):
            self._samples.popleft()
        self._last_seen.update(dict.fromkeys(self._place(), now))
        known_stall = self._stall_at_the_known_place(now, busy)
        return self._stall_at_a_full_limit(now, busy) or known_stall

    def idle_seconds(self, now: float) -> float:
        """Returns for how long the script has neither worked, nor made progress, nor slept on purpose."""
        return now - max(self._last_progress, self._last_work, self._asleep_until)

    def _stall_at_a_full_limit(self, now: float, busy: bool) -> Optional[Dict[str, Any]]:
        quiet = now - self._last_progress
        idle_limit = self._idle_limit(self._idle)
        resting = self._has_rested(since=now - idle_limit)
        if resting and not busy and min(quiet, now - self._asleep_until) >= idle_limit:
            return self._stall("idle", quiet, seen_since=now - idle_limit / 2)
        if quiet >= self._busy_limit(self._usual_seconds("busy")):
            return self._stall("idle" if resting else "busy", quiet, seen_since=now - quiet / 2)
        if self._seconds_of_open_pass(now) >= self._usual_seconds("endless"):
            seconds = self._seconds_of_open_pass(now)
            return self._stall("endless", seconds, seen_since=now - seconds / 2)
        return None

    def _stall_at_the_known_place(self, now: float, busy: bool) -> Optional[Dict[str, Any]]:
        """Applies a shorter limit while the script does just what it did in the known stall, and at the same lines."""
        known = self._known_stall
        if not (known and self._lines and self._place() <= set(known["place"])):
            self._last_elsewhere = now
            return None
        kind = known["kind"]
        usual = self._usual_seconds(kind)
        limit = max(KNOWN_STALL_SHARE * usual, GOOD_RUN_MARGIN * known["seconds_of_good_runs"], LEAST_SECONDS)
        if kind == "idle":
            seconds = self.idle_seconds(now)
            limit = self._idle_limit(limit)
        elif kind == "busy":
            seconds = now - self._last_progress
            limit = self._busy_limit(limit)
        else:
            seconds = self._seconds_of_open_pass(now)
        seconds = min(seconds, now - self._last_elsewhere)
        self.seconds_at_known_stall = max(self.seconds_at_known_stall, seconds)
        is_alike = kind == "endless" or (kind == "idle") == (self._has_rested(since=now - limit) and not busy)
        if is_alike and seconds >= limit:
            return dict(self._stall(kind, seconds, seen_since=now), is_early=True)
        return None

    def _stall(self, kind: str, seconds: float, *, seen_since: float) -> Dict[str, Any]:
        place = sorted(part for part, moment in self._last_seen.items() if moment >= seen_since)
        return {"kind": kind, "seconds": seconds, "place": place}

    def _place(self) -> Set[str]:
        """Returns the user's lines and the phase of training, since all that a `fit` does is at one line."""
        phase = "after a step" if self._stepping else "before a step"
        return {*self._lines, "evaluating" if self._evaluating and self._open_since is not None else phase}

    def _usual_seconds(self, kind: str) -> float:
        if kind == "busy":
            # The end of an epoch may save or evaluate for long, but a busy start takes longer still.
            factor = BUSY_IN_FIT if self._in_fit and self._stepping else BUSY_ELSEWHERE * self._start_factor
        elif kind == "endless":
            factor = LONG_OPEN_PASS if self._is_infinite or self._open_steps >= LONG_PASS_STEPS else OPEN_PASS
        else:
            factor = 1
        return factor * self._idle

    def _idle_limit(self, seconds: float) -> float:
        """Returns these seconds, or more if what the script has done so far explains a longer rest."""
        return max(seconds, SLOWEST_STEP_MARGIN * self._slowest_step, self._tuning_wait())

    def _busy_limit(self, seconds: float) -> float:
        return max(self._idle_limit(seconds), FIRST_STEP_MARGIN * self._slowest_first_step)

    def _has_rested(self, *, since: float) -> bool:
        samples = [was_busy for moment, was_busy in self._samples if moment >= since]
        return sum(samples) <= BUSY_SHARE * len(samples)

    def _seconds_of_open_pass(self, now: float) -> float:
        if self._limit_open_passes and self._open_since is not None and (self._open_steps or self._evaluating):
            return now - self._open_since
        return 0

    def _tuning_wait(self) -> float:
        """Returns how long an iterator that is being closed might take. None is closed between the steps of a fit."""
        if self._is_inside_an_epoch or self._iterators_since is None:
            return 0
        closing_since = max(self._last_progress, self._last_work, self._asleep_until)
        return min(closing_since - self._iterators_since, LONGEST_TUNING_WAIT)


def _users_lines(stacks: Any) -> Set[str]:
    """Returns the user's lines in these stacks. A file's folder is left out, since a run may see a copy of it."""
    frames = [frame for stack in stacks for frame in stack]
    return {f"{os.path.basename(file)}:{line}" for file, line, _ in frames if channel.is_users_file(file)}


class CompiledKernels:
    """The driver's cache of compiled kernels. While it grows, a script that takes no steps may be compiling."""

    def __init__(self) -> None:
        self._folder = os.environ.get("CUDA_CACHE_PATH")
        self._last_change = self._latest_change()

    def have_grown(self) -> bool:
        """Tells whether the cache has changed since the last call."""
        before = self._last_change
        self._last_change = self._latest_change()
        return self._last_change != before

    def _latest_change(self) -> float:
        """Returns when the cache last changed. The driver lists every kernel in a file at the top of the folder."""
        latest = 0.0
        if self._folder:
            with contextlib.suppress(OSError):
                for name in os.listdir(self._folder):
                    latest = max(latest, os.path.getmtime(os.path.join(self._folder, name)))
        return latest
