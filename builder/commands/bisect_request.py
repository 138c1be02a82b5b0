"""What the user asks of a bisect."""

from dataclasses import dataclass

from builder.model.limits import DEFAULT_MAX_TRIALS, Limits
from builder.model.options import EnvironmentOptions, ProjectOptions, RuntimeOptions
from builder.system.results_folder import ResultsFolder


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    good: str | None = None
    """A version, a file or an image that is known to work."""
    slower: float | None = None
    """A trial fails if its steps are this many times slower than the good environment's."""
    repeat: int | None = None
    max_trials: int = DEFAULT_MAX_TRIALS
    max_minutes: float | None = None
    jobs: int | None = None
    ray: str | None = None
    """The address of a Ray cluster to run the trials on."""
    prefetch: bool = True
    build: bool = True
    """On Docker, the answer's image is built and tried."""
    fresh: bool = False
    """The trials of an earlier run are forgotten."""


@dataclass(frozen=True, kw_only=True)
class BisectRequest:
    project: ProjectOptions
    environment: EnvironmentOptions
    runtime: RuntimeOptions
    limits: Limits
    search: SearchOptions
    results: ResultsFolder
    save: bool = False
    """Write the answer as the project's own lock too."""
    command_line: str
    """The command as the user typed it, for the reports."""
