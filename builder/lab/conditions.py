"""The conditions that all trials of a bisect or a migration share, and finished trials with their output."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.model.environment import Environment
from builder.model.gpu import Gpu
from builder.model.options import Limits
from builder.model.trial import Location, Purpose, Trial
from builder.project.program import Program
from builder.redaction.variables import known_secrets
from builder.runtime.interface import Runtime
from builder.search.lab import Why


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What is the same for every trial of one bisect or migration."""

    program: Program
    limits: Limits
    runtime: Runtime
    image_runtime: Runtime | None = None
    """The runtime that runs a lock in its own image, if `runtime` only mounts the store."""
    gpu: Gpu | None = None
    devices: Sequence[str | None] = (None,)
    """One device for each trial that may run at a time: a GPU's number or UUID, or None for whatever is there."""
    memory: str | None = None
    """The memory limit that the runtime has been given."""
    slower: float | None = None
    """A trial fails if its steps are this many times slower than those of `baseline`."""
    baseline: Environment | None = None
    """The environment of --good."""
    base_image: str | None = None
    """The id of the image that Docker trials start from."""
    prefetch: bool = True
    patched_program: Callable[[Mapping[Path, bytes]], Program] | None = None
    """For a migration, a function that returns the program with these new contents of files."""
    known_errors: Sequence[str] = ()
    """Patterns for the errors that a migration's rewrites mend."""


@dataclass(frozen=True, kw_only=True)
class FinishedTrial:
    """A trial as the user is shown it."""

    number: int
    purpose: Purpose
    why: Why = Why.REPRODUCE
    edited: tuple[str, ...] = ()
    """The axes that the search moved on purpose."""
    environment: Environment
    full_environment: Environment
    """The environment with the wheels of CUDA and cuDNN among its packages."""
    trial: Trial
    cached: bool
    """Whether the trial was taken from the log, and not run again."""
    is_unconfirmed: bool = False
    """Whether its record is incomplete, and no time was left to check it by running the user's environment again."""
    folder: Path
    """The folder that keeps the trial's output."""
    is_patched: bool = False
    lines: tuple[Location, ...] = ()
    """The lines that this trial's edit changes, or leaves as they were."""


def added_folders(trials: Sequence[FinishedTrial]) -> tuple[Path, ...]:
    """Returns the folders that these trials turned out to need."""
    folders = []
    for finished in trials:
        folders += [Path(folder) for folder in finished.trial.mounted if Path(folder).is_dir()]
    return tuple(dict.fromkeys(folders))


def output_in(folder: Path) -> str:
    """Returns what the script printed in the trial that has this folder."""
    path = folder / "output.log"
    if not path.is_file():
        return ""
    return known_secrets().restored(path.read_text(encoding="utf-8", errors="replace"))
