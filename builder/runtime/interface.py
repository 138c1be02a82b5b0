"""What every runtime offers, the jobs and commands that it runs, and the settings by which the probe watches a job."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from builder.isolation.places import Privacy
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.model.options import AT_MOST_SECONDS, DEFAULT_STEPS, DEFAULT_TIMEOUT, Limits
from builder.model.trial import KnownStall
from builder.project.code.training_calls import Guard
from builder.runtime.facts import Facts
from builder.runtime.output import OutputLog
from builder.store.entry_names import entry_names
from builder.store.installer import installed_releases
from builder.store.store import Store

GPU_START_FACTOR = 4
"""The `start_factor` on a GPU, where compiling kernels from PTX can take half an hour before the first step."""


@dataclass(frozen=True, kw_only=True)
class TrainingBudget:
    """How long to train: until both `steps` and `at_least_seconds` are reached, or else for `at_most_seconds`."""

    steps: int
    at_least_seconds: float
    at_most_seconds: float | None
    short_epoch_seconds: float = 0
    """How long `fit` goes on through its epochs, at one step each, once the budget is spent."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The settings of a run to compare closely with others: the probe shifts its seeds and reads losses in graphs."""

    seed_shift: int = 0
    """What is added to each seed that the script gives to Python or to the framework."""


@dataclass(frozen=True, kw_only=True)
class WatchSettings:
    """How the probe watches a run. It reads each field by its name."""

    budget: TrainingBudget | None
    idle_seconds: float
    timeout: float | None
    needs_gpu: bool
    """Whether to stop the run if the framework lists no GPU."""
    start_factor: int
    """How many times longer than usual a busy start may take before it counts as a stall."""
    is_launcher: bool = False
    """Whether the job becomes a shell script, whose Pythons are then the ones to watch."""
    guards: tuple[Guard, ...] = ()
    training_functions: tuple[str, ...] = ()
    """The functions inside which an error that ends a thread or a child process is a failure."""
    check: str | None = None
    """A shell command to run after a script that ended well."""
    comparison: Comparison | None = None
    known_stall: KnownStall | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    """One watched run of `python`."""

    arguments: Sequence[str]
    settings: WatchSettings
    built_in: str | None = None
    """A script of the probe's to run in place of the user's."""
    directory: Path | None = None
    folders: Sequence[Path] = ()
    """The user's folders, the project first. The script sees them, and what it writes there never reaches them."""
    further_paths: Sequence[Path] = ()
    """Files and folders that the code names, as it spells them. The script sees those too, and cannot change them."""
    mounts: Sequence[Path] = ()
    """The folders that --mount named, resolved."""
    read_only: Sequence[Path] = ()
    patched: Mapping[Path, Path] = field(default_factory=dict)
    """Files of the user's, each with the file of ours that the script sees in its place."""
    variables: Mapping[str, str] = field(default_factory=dict)
    gpu: bool = False
    keep_files_in: Path | None = None
    """Where to save the files that the script writes in the project."""

    @property
    def privacy(self) -> Privacy:
        """The rules for which of the user's paths a container must not get."""
        assert self.directory
        return Privacy(self.directory, self.mounts)

    @property
    def project_key(self) -> str:
        """The key in the names of the store entries that this project's trials write, and that no other run may use."""
        return fingerprint(str(self.directory))


@dataclass(frozen=True, kw_only=True)
class Command:
    """A command of `envbuild exec`. Unlike a Job it is not watched, and its folders are writable."""

    words: Sequence[str]
    directory: Path
    folders: Sequence[Path]
    read_only: Sequence[Path]
    variables: Mapping[str, str]
    gpu: bool
    ports: Sequence[int] = ()
    further_paths: Sequence[Path] = ()


class Capacity(NamedTuple):
    """What the machine that runs the trials has to spare."""

    cores: int = 1
    memory: int = 0


class JobRunner(Protocol):
    def run(self, lock: Lock, job: Job, log: OutputLog) -> Facts:
        """Runs the job under the probe's supervisor, and returns what that saw."""

    def repair(self, lock: Lock, *, within: float) -> bool:
        """Checks the lock's files by hash and repairs them. Tells whether any were damaged `within` these seconds."""


class Runtime(ABC):
    """Where environments run. The methods that have a body suit one that uses this machine's store and no images."""

    name: str
    store: Store

    @abstractmethod
    def run(self, lock: Lock, job: Job, log: OutputLog) -> Facts: ...

    @abstractmethod
    def repair(self, lock: Lock, *, within: float) -> bool: ...

    @abstractmethod
    def prepare(self, lock: Lock) -> None:
        """Fetches whatever `run` would have to."""

    @abstractmethod
    def execute(self, lock: Lock, command: Command) -> int:
        """Runs the command, and returns its exit code. A runtime may replace this process with it instead."""

    def capacity(self) -> Capacity:
        """Returns what trials may share. By default that is nothing, so that each has a machine to itself."""
        return Capacity()

    def installed_releases(self, framework: str) -> set[str]:
        """Returns the framework's releases that a trial need not download."""
        return installed_releases(self.store, framework)

    def recommend(self, lock: Lock) -> None:
        """Marks the lock's entries, so that the store spares them when it makes room."""
        self.store.recommend(list(entry_names(lock).values()))

    def pin_base(self, lock: Lock) -> tuple[Lock, str | None]:
        """Returns the lock with the digest of the base image that trials start from, and that image's id."""
        return lock, None

    def with_own_images(self) -> "Runtime | None":
        """Returns a runtime that runs each lock in an image built from it, if there can be one."""
        return None


def watch_settings(limits: Limits, *, needs_gpu: bool) -> WatchSettings:
    default_timeout = None if limits.full else DEFAULT_TIMEOUT
    return WatchSettings(
        budget=_budget(limits),
        idle_seconds=limits.stall_timeout,
        timeout=limits.timeout or default_timeout,
        needs_gpu=needs_gpu,
        start_factor=GPU_START_FACTOR if needs_gpu else 1,
    )


def _budget(limits: Limits) -> TrainingBudget | None:
    if limits.full:
        return None
    steps = max(limits.max_steps or DEFAULT_STEPS, limits.reach)
    budget = TrainingBudget(
        steps=steps, at_least_seconds=0, at_most_seconds=None, short_epoch_seconds=limits.short_epoch_seconds
    )
    if limits.max_steps is not None:
        return budget
    at_most_seconds = None if limits.reach else max(AT_MOST_SECONDS, limits.train_seconds)
    return replace(budget, at_least_seconds=limits.train_seconds, at_most_seconds=at_most_seconds)
