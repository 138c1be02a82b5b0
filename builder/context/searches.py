"""Setting up a bisect or a migration. Both take the same options for their trials, and run them in the same lab."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import dataclass, replace

from builder.context.gpu import devices_for_jobs
from builder.context.origin import Origin
from builder.context.runtimes import choose_runtime, cluster_runtime
from builder.context.wiring import open_reader
from builder.lab.candidates import Candidates
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import FinishedTrial
from builder.lab.forecasts import Forecaster
from builder.lab.old_logs import carry_over
from builder.lab.real_lab import RealLab
from builder.lab.trial_log import TrialLog, locked_logs
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.model.options import EnvironmentOptions, Limits, ProjectOptions, RuntimeOptions
from builder.project.program import Program
from builder.runtime.interface import Runtime
from builder.search.lab import Budget
from builder.system.files import remove_tree
from builder.system.results_folder import ResultsFolder

OnTrial = Callable[[Environment, FinishedTrial], None]
"""A callback for the end of each trial. It also gets the environment that the trial is to be compared with."""


@dataclass(frozen=True, kw_only=True)
class SearchRequest:
    project: ProjectOptions
    environment: EnvironmentOptions
    runtime: RuntimeOptions
    limits: Limits
    good: str | None
    """A version, a date, a file or an image that is known to work."""
    max_trials: int
    max_minutes: float | None
    jobs: int | None
    ray: str | None
    """The address of a Ray cluster to run the trials on."""
    fresh: bool
    """The trials of an earlier run are forgotten."""
    results: ResultsFolder
    command_line: tuple[str, ...]
    """The command as the user typed it, for the reports."""


def conditions_for(request: SearchRequest, origin: Origin, program: Program) -> tuple[Origin, Conditions]:
    """Chooses where the trials run. Returns the origin, pinned to that runtime's base image, and the conditions."""
    runtime: Runtime
    devices: list[str | None]
    if request.ray:
        runtime = cluster = cluster_runtime(request.ray, origin.gpu, request.runtime)
        devices = [None] * (request.jobs or cluster.width)
    else:
        runtime = choose_runtime(origin, request.runtime, gpu=origin.gpu is not None)
        devices = devices_for_jobs(origin.gpu, request.jobs or 1)
    lock, base_image = runtime.pin_base(origin.lock)
    conditions = Conditions(
        program=program,
        limits=request.limits,
        runtime=runtime,
        gpu=origin.gpu,
        devices=devices,
        may_share_the_cpu=not (request.jobs or origin.gpu),
        memory=request.runtime.memory,
        base_image=base_image,
    )
    return replace(origin, lock=lock), conditions


@contextmanager
def open_lab(
    request: SearchRequest,
    origin: Origin,
    conditions: Conditions,
    candidates: Candidates,
    *,
    log_name: str,
    former_log_name: str | None = None,
    on_finished: Callable[[FinishedTrial], None],
    on_training: Callable[[Lock], None] = lambda lock: None,
) -> Iterator[RealLab]:
    """Yields a lab with the trial log of that name. `former_log_name` is the log's name in envbuild's first release."""
    installed = conditions.runtime.installed_releases(origin.lock.framework.name)
    with (
        open_trial_log(request.results, log_name, installed, former_name=former_log_name, fresh=request.fresh) as log,
        open_reader(origin.planner.locker.index) as reader,
        redirect_stdout(sys.stderr),  # Ray prints its warnings, and standard output is for the answer alone.
    ):
        budget = Budget(request.max_trials, request.max_minutes)
        forecaster = Forecaster(reader, candidates, log.folder)
        with closing(RealLab(conditions, budget, candidates, forecaster, log, on_finished, on_training)) as lab:
            yield lab


@contextmanager
def open_trial_log(
    results: ResultsFolder, name: str, installed: Iterable[str], *, former_name: str | None, fresh: bool
) -> Iterator[TrialLog]:
    """Locks and yields the trial log.

    With `fresh` it starts empty, and otherwise a log of the former name is copied.
    """
    with locked_logs(results) as logs:
        if fresh:
            remove_tree(logs / name)
        elif former_name:
            carry_over(logs / former_name, logs / name)
        yield TrialLog(logs / name, installed=installed)
