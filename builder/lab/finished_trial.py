"""Finished trials as reports show them, and their output."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.model.environment import Environment
from builder.model.trial import Location, Purpose, Trial
from builder.redaction.variables import known_secrets
from builder.search.lab import Why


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
