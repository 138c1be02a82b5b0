"""What all the trials of one bisect or migration have in common, and each of them once it has ended."""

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
    program: Program
    limits: Limits
    runtime: Runtime
    image_runtime: Runtime | None = None
    """It runs a lock in its own image, where `runtime` only mounts the store."""
    gpu: Gpu | None = None
    devices: Sequence[str | None] = (None,)
    """There is one for each trial that may run at a time: a GPU's number or UUID, or None for whatever is there."""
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
    """For a migration, it gives the program as it is with these new contents of files."""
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
    """The same, with the wheels of CUDA and cuDNN among its packages."""
    trial: Trial
    cached: bool
    """It was taken from the log, and not run again."""
    is_unconfirmed: bool = False
    """The log cannot vouch for it, and there was no time left to run the user's own environment again."""
    folder: Path
    """Where its output is kept."""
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
