"""When repeats may share one machine's CPU, and which of their results can be believed."""

from collections.abc import Sequence

from builder.model.environment import Environment
from builder.model.failures import same_failure
from builder.model.trial import IDLE, LoggedTrial, Outcome, Trial
from builder.runtime.interface import Capacity

MOST_AT_ONCE = 3
"""This many runs share even two cores well, since a run spends most of its start on one."""
MEMORY_MARGIN = 2
"""A run is taken to need this many times the most that its main process has had, since it may start others."""
_DEPEND_ON_THE_LOAD = (Outcome.OOM, Outcome.TIMEOUT, Outcome.SLOW, Outcome.LEAK)


def room_for(environment: Environment, so_far: Sequence[tuple[Environment, LoggedTrial]], capacity: Capacity) -> int:
    """Returns how many runs of the environment may go at once, by what the search's trials have shown."""
    trials = [logged.trial for _, logged in so_far]
    own = [logged.trial for each, logged in so_far if each == environment]
    # Runs that use the network or other programs may meet there, as at a port.
    may_meet = not all(logged.basis and logged.basis.complete for _, logged in so_far)
    may_seem_stuck = any(map(_is_a_working_stall, trials)) and any(trial.passed for trial in own)
    if may_meet or may_seem_stuck or capacity.cores < 2 or any(each.outcome in _DEPEND_ON_THE_LOAD for each in trials):
        return 1
    needed = MEMORY_MARGIN * max((trial.peak_memory for trial in own), default=0)
    return max(1, min(MOST_AT_ONCE, capacity.memory // needed)) if needed else 1


def is_believable(shared: Trial, earlier: Sequence[Trial]) -> bool:
    """Tells whether a run that shared the machine has passed, or has failed as an earlier one did."""
    return shared.passed or any(
        same_failure(shared, each) and (shared.outcome, shared.error) == (each.outcome, each.error) for each in earlier
    )


def _is_a_working_stall(trial: Trial) -> bool:
    return trial.outcome is Outcome.STALL and trial.error != IDLE
