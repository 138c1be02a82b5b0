"""What the probe saw of one run. probe/supervisor/ writes each fact under the same name."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from enum import Enum

import msgspec

from builder.model.diagnosis import Check
from builder.model.trial import BUSY, ENDLESS, IDLE, Frame, LossCurve

Stack = tuple[Frame, ...]
"""The frames of one thread, the outermost first."""


class StallKind(Enum):
    IDLE = IDLE
    BUSY = BUSY
    ENDLESS = ENDLESS


@dataclass(frozen=True)
class Stall:
    kind: StallKind
    seconds: float
    place: tuple[str, ...] = ()
    """Where the script was during the stall's second half, in terms that only the probe reads."""
    is_early: bool = False
    """Whether it was called before the full limit, since it was like the known stall."""


class StopReason(Enum):
    """Why the probe ended the script from inside."""

    BUDGET = "budget"
    NO_GPU = "no-gpu"


@dataclass(frozen=True, kw_only=True)
class RaisedException:
    type: str
    message: str
    stack: Stack
    declared: bool
    """Whether it ended the script, or `raise ... from` alone leads to it. If not, it was only being handled."""
    modules: tuple[str, ...] = ()
    """The top-level modules of the objects and the callees on the user's failing line."""
    callees: tuple[str, ...] = ()
    """The names that are called on the innermost line."""
    deciding: tuple[str, ...] = ()
    """For an undefined name, the top-level modules of the libraries that decide whether it gets defined."""
    own_modules: Mapping[str, str] = field(default_factory=dict)
    """The file of each top-level module of the user's that had been imported, or was being imported, by its name."""


Chain = tuple[RaisedException, ...]
"""An exception, then the one that led to it, and so on."""


@dataclass(frozen=True, kw_only=True)
class CaughtError:
    """An error in or around training that did not end the script there and then."""

    chain: Chain
    final: bool
    """Whether the script has no second attempt for the error, or the error ended a worker that was there to train."""
    tried_again: bool = False
    """Whether a `fit` began, or a step was taken, after the error."""
    step: int
    fits: int
    after_cut: bool
    """Whether the budget had already ended a `fit` early."""


@dataclass(frozen=True, kw_only=True)
class ChildDeath:
    """A child process that trained, and died."""

    exit_code: int | None
    """The exit code, or minus the signal's number, or None if the process vanished in the middle of a `fit`."""
    dump: str
    stack: Stack
    """Where the process called the `fit` that was running."""


@dataclass(frozen=True, kw_only=True)
class Fork:
    """A child process that was forked after the framework had started its threads, and was still running at a stall."""

    stack: Stack
    """Where it was forked."""
    dump: str


@dataclass(frozen=True, kw_only=True)
class UserCheck:
    """How the command of --check ended."""

    exit_code: int | None
    """The exit code, or None if the command was still running at the time limit."""
    output: str


@dataclass(frozen=True, kw_only=True)
class Loss:
    """The loss when it last changed between finite and not finite, up to the first `fit` that ended not finite."""

    finite: bool
    value: str
    """The loss as text, such as "nan", because JSON has no such number."""
    step: int
    stack: Stack
    non_finite_inputs: tuple[str, ...] = ()
    """The arguments of the training call, such as "x", that hold a NaN or an infinity themselves."""


@dataclass(frozen=True, kw_only=True)
class ShortEpoch:
    """The first epoch that nobody stopped, and that took fewer steps than it was to, or none."""

    epoch: int
    steps: int


@dataclass(frozen=True, kw_only=True)
class EmptyBatch:
    """The first batch with no rows that reached a model."""

    shape: tuple[int | None, ...]
    step: int
    in_pipeline: bool = False
    """Whether the batch was seen in the input pipeline, which also makes batches that training never asks for."""
    stack: Stack


@dataclass(frozen=True, kw_only=True)
class Facts:
    # How the run ended.
    exit_code: int | None = None
    """The exit code, or minus the signal's number, or None if the script had not ended when the watch did."""
    stop_reason: StopReason | None = None
    stall: Stall | None = None
    seconds_at_known_stall: float = 0
    """The longest time for which the script looked like the known stall."""
    timed_out: bool = False
    killed_for_memory: bool = False
    """Whether the kernel killed some process for lack of memory during the run."""
    exception_chain: Chain = ()
    """The uncaught exception, and those that led to it."""
    caught: tuple[CaughtError, ...] = ()
    worker_error: CaughtError | None = None
    """The first error that ended a thread or a child process which ran the user's code, and was not there to train."""
    child_death: ChildDeath | None = None
    user_check: UserCheck | None = None

    # Where its threads were.
    dump: str = ""
    """What faulthandler wrote at a crash, a stall or the time limit."""
    snapshot: tuple[Stack, ...] = ()
    """The stack of each thread a moment before the end. After a stall, each innermost frame has its source."""
    forks: tuple[Fork, ...] = ()
    has_children: bool = False
    """Whether a child process was running at a stall."""

    # What training did.
    steps: int = 0
    fits: int = 0
    seconds_cut: float | None = None
    """About how much training was left out, if the budget ended a `fit` early and the script went on."""
    may_train_uncounted: bool = False
    """Whether the script uses a session or a concrete function, in which steps are not counted."""
    infinite_data: bool = False
    """Whether the call that was running at the end had a dataset that repeats for ever, and no number of steps."""
    loss: Loss | None = None
    losses: tuple[LossCurve, ...] = ()
    trained_weights: tuple[int, ...] = ()
    empty_batch: EmptyBatch | None = None
    short_epoch: ShortEpoch | None = None
    visible_gpus: int | None = None
    """How many GPUs the framework listed, or None if training never began."""

    # What the run cost.
    seconds: float = 0
    import_seconds: float | None = None
    first_step_seconds: float | None = None
    step_seconds: tuple[float, ...] = ()
    peak_memory: int = 0
    memory_by_epoch: tuple[int, ...] = ()
    memory_by_fit: tuple[int, ...] = ()

    # Which files the script needed.
    consulted: tuple[str, ...] = ()
    """Glob patterns for the files and the folders that the script read or asked for."""
    not_found: tuple[str, ...] = ()
    """The patterns of `consulted` that matched nothing in the trial."""
    unrecorded: bool = False
    """Whether `consulted` may be incomplete, because of the network, another program or the watch's limits."""

    refused_writes: tuple[str, ...] = ()
    """The paths that the script could not write to because of its isolation. The runtime adds these."""

    checks: tuple[Check, ...] = ()
    """What the probe's verify.py found, if that was the script."""


def read_facts(reported: Mapping[str, object]) -> Facts:
    """Converts the supervisor's report.

    Any process of the script can write to the probe's pipe. So each fact is converted by itself, and one that has
    another shape than the probe gives it is left out.
    """
    readable = {}
    for fact in fields(Facts):
        if fact.name in reported:
            with suppress(msgspec.ValidationError, UnicodeError):
                readable[fact.name] = msgspec.convert(reported[fact.name], fact.type)
    return Facts(**readable)


def without_path_prefix(facts: Facts, prefix: str) -> Facts:
    """Turns the paths of a run in a copy under `prefix` into the user's own, in stacks and messages alike."""
    # msgspec's own JSON would refuse the lone surrogates that stand for undecodable bytes in a path or a message.
    text = json.dumps(msgspec.to_builtins(facts))
    escaped_prefix = json.dumps(prefix)[1:-1]
    return read_facts(json.loads(text.replace(escaped_prefix, "")))
