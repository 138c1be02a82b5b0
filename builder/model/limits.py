"""How long a trial and a search may take. Each default is written here and nowhere else."""

from dataclasses import dataclass

DEFAULT_MAX_TRIALS = 40
DEFAULT_MIGRATION_TRIALS = 60
"""Each edit takes one trial to make, and one to show that it is needed."""
DEFAULT_STEPS = 200
AT_LEAST_SECONDS = 20
"""A trial trains for this long, even if it has taken its steps sooner."""
AT_MOST_SECONDS = 120
"""A trial stops training after this long, even if it has not taken all its steps."""
DEFAULT_STALL_SECONDS = 20
DEFAULT_TIMEOUT = 3600


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits of one trial. They are part of a trial log's name, where 20 and 20.0 differ."""

    max_steps: int | None = None
    full: bool = False
    """The script runs to its end, with no budget."""
    stall_timeout: float = DEFAULT_STALL_SECONDS
    timeout: float | None = None
    reach: int = 0
    """The script trains for at least this many steps, however long they take."""
    train_seconds: float = AT_LEAST_SECONDS
    short_epoch_seconds: float = 0
    """Once the budget is spent, `fit` goes on through its epochs for this long, at one step each."""
