"""What one trial did. The search decides on these values, and the trial log stores them."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from typing import ClassVar, NamedTuple

from builder.model.diagnosis import Cause
from builder.model.environment import Environment

WARM_UP_STEPS = 2
MODULE_LEVEL = "<module>"
"""The function of a frame that is in no function."""
IDLE = "idle"
"""The kind of stall in which the script's processes do nothing."""
BUSY = "busy"
"""The kind of stall in which the script works and makes no progress."""
ENDLESS = "endless"
"""The kind of stall in which a pass over the data keeps taking steps and never ends."""


class Outcome(str, Enum):
    PASS = "pass"
    EXCEPTION = "exception"
    CRASH = "crash"
    STALL = "stall"
    TIMEOUT = "timeout"
    NAN = "nan"
    OOM = "oom"
    SLOW = "slow"
    NO_GPU = "no-gpu"
    UNBUILDABLE = "unbuildable"
    NO_TRAINING = "no-training"
    NOT_LEARNING = "not-learning"
    LEAK = "leak"
    DIFFERS = "differs"
    """The script trains, but not as in the good environment. Only a migration judges this."""
    REJECTED = "rejected"
    SKIPPED = "skipped"
    """The run says nothing either way: the user's check said so, or our own budget may have made it fail."""

    def __str__(self) -> str:
        return self.value


class ScriptFault(Enum):
    """How strongly a trial points to a mistake in the script itself."""

    CERTAIN = "certain"
    """There is direct evidence that no version helps."""
    LIKELY = "likely"
    """It looks like a mistake, but another version might accept it."""


class Purpose(Enum):
    """Why a search ran a trial."""

    SCRIPT = "script"
    """To run the user's script."""
    LONGER = "longer"
    """To run the script with a larger budget."""
    IN_IMAGE = "image"
    """To run the script in the image that is handed over."""
    ON_CPU = "cpu"
    """To run the script without the GPU."""
    CPU_BUILD = "cpu-build"
    """To run the script with the framework's CPU build, which shows whether that can stand in for the real one."""
    BENCHMARK = "benchmark"
    """To train envbuild's own small models, which tells a broken installation from a broken script."""
    BASELINE = "baseline"
    """To run the script in the environment of --good, whose loss and memory other trials are compared with."""


class StandIn(IntEnum):
    """What a trial runs in place of an environment, to save a download. The greater of two saves more."""

    NONE = 0
    WITHOUT_CUDA = 1
    """The same packages on the CPU."""
    CPU_BUILD = 2
    """The same, and with the framework's smaller build that has no GPU kernels."""


@dataclass(frozen=True, kw_only=True)
class KnownStall:
    """The stall of an earlier trial. A run that stalls in the same way and at the same place gets a shorter limit."""

    kind: str
    place: tuple[str, ...]
    seconds_of_good_runs: float = 0
    """The longest that a run which passed has looked like this stall."""


@dataclass(frozen=True)
class Location:
    """A line of the user's own code."""

    file: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        if self.cell:
            return f"{self.file}, cell {self.cell}, line {self.line}"
        return f"{self.file}:{self.line}"


class Frame(NamedTuple):
    """One call on a Python stack. The probe gives the first three fields."""

    file: str
    """The path as the script or the log spells it, or the name of a notebook's cell."""
    line: int | None
    """The line's number, or None where Python does not know it or a log leaves it out."""
    function: str
    source: str | None = None
    """The line of code, if a log quotes it."""
    owner: str | None = None
    """In an Error, the top-level module that holds the file, or None for the user's own code."""


@dataclass(frozen=True)
class LibraryFrame:
    """A line of an installed package, on a traceback."""

    file: str
    """The path within the folder of installed packages, which is also the path within the package's wheel."""
    line: int
    function: str


@dataclass(frozen=True)
class TrialFinding:
    """Something that the user should know of a trial, and that does not decide its outcome."""

    id: str
    summary: str


class LossSample(NamedTuple):
    step: int
    loss: float


LossCurve = tuple[LossSample, ...]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What one watched run of the script did: its outcome, its diagnosis and its measurements."""

    outcome: Outcome
    error: str = ""
    """The exception's type, the signal's name, or the kind of stall."""
    message: str = ""
    """The line that says most about the failure."""
    location: Location | None = None
    in_import: bool = False
    """Whether the failure came while a library was being imported."""
    causes: tuple[Cause, ...] = ()
    suspects: tuple[str, ...] = ()
    """The axes that the failure names, the likeliest first."""
    switches: tuple[str, ...] = ()
    """The names of the switches that are worth trying."""
    script_fault: ScriptFault | None = None
    steps: int = 0
    shortened: bool = False
    """Whether the budget ended the training before the script did."""
    seconds: int | float = 0
    step_seconds: tuple[float, ...] = ()
    import_seconds: float | None = None
    first_step_seconds: float | None = None
    peak_memory: int = 0
    device: str | None = None
    stacks: str = ""
    own_lines: tuple[Location, ...] = ()
    """The user's lines that were running when it failed, the outermost first. They show how far the script got."""
    packages: tuple[str, ...] = ()
    """The installed packages that the failure points at, the likeliest first."""
    library_frames: tuple[LibraryFrame, ...] = ()
    """The frames of an exception's traceback that follow the user's last one, the outermost first."""
    callees: tuple[str, ...] = ()
    """The names that are called on the line which raised the exception."""
    findings: tuple[TrialFinding, ...] = ()
    fits: int = 0
    """How many calls of `fit` returned."""
    losses: tuple[LossCurve, ...] = ()
    """One curve for each model, in the order in which the models began to train."""
    trained_weights: tuple[int, ...] = ()
    """Each different count of weights that were trained together, in order. Older logs may lack them."""
    memory_by_epoch: tuple[int, ...] = ()
    """The megabytes that the process held after each epoch."""
    memory_by_fit: tuple[int, ...] = ()
    mounted: tuple[str, ...] = ()
    """The folders that had to be added for the script to find its files."""
    stand_in: StandIn = StandIn.NONE
    stall_place: tuple[str, ...] = ()
    """Where the script stalled, in terms that only the probe reads."""
    is_early_stall: bool = False
    """Whether it got the shorter limit of a known stall."""
    seconds_at_known_stall: float = 0
    """The longest time for which the script looked like the known stall."""

    optional_fields: ClassVar = (
        "own_lines",
        "packages",
        "library_frames",
        "callees",
        "findings",
        "fits",
        "losses",
        "trained_weights",
        "memory_by_epoch",
        "memory_by_fit",
        "mounted",
        "stand_in",
        "stall_place",
        "is_early_stall",
        "seconds_at_known_stall",
    )

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASS

    @property
    def steady_times(self) -> tuple[float, ...]:
        """The times of the steps after the warm-up, or the last step's if there were no more."""
        return self.step_seconds[WARM_UP_STEPS:] or self.step_seconds[-1:]

    @property
    def step_time(self) -> float | None:
        """The seconds that a typical step took."""
        if not self.step_seconds:
            return None
        return statistics.median(self.steady_times)

    def with_output_mapped(self, change: Callable[[str], str]) -> "Trial":
        """Returns the trial with `change` applied to every text that it quotes from the script's output."""
        return replace(
            self,
            message=change(self.message),
            causes=tuple(replace(cause, evidence=tuple(map(change, cause.evidence))) for cause in self.causes),
            findings=tuple(replace(finding, summary=change(finding.summary)) for finding in self.findings),
            stacks=change(self.stacks),
            mounted=tuple(map(change, self.mounted)),
        )


@dataclass(frozen=True)
class TrialInputs:
    """What a trial's outcome depends on, besides the program and the environment."""

    patterns: tuple[str, ...]
    """Glob patterns for the user's files that the trial read or missed."""
    fingerprint: str
    """A hash of those files, the inherited variables, the card, its driver, the base image and --good."""
    complete: bool | None = None
    """Whether that is all the trial is known to have used. None in older logs, which recorded less."""

    optional_fields: ClassVar = ("complete",)


@dataclass(frozen=True, kw_only=True)
class LoggedTrial:
    """A trial of a search, as the trial log keeps it."""

    key: str
    """A fingerprint of what the search asked for, by which a resumed search finds the trial again."""
    purpose: Purpose
    environment: Environment
    trial: Trial
    baseline_step_time: float | None = None
    """With --slower, the step time of the good environment, which ran in turns with this one."""
    basis: TrialInputs | None = None
    """What the trial depended on, or None in a log of envbuild's first release."""

    optional_fields: ClassVar = ("basis",)
