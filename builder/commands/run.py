"""`envbuild run` runs one watched trial."""

from dataclasses import dataclass
from pathlib import Path

from builder.context.origin import choose_origin
from builder.context.runtimes import choose_runtime
from builder.context.wiring import open_project
from builder.model.lock import Lock
from builder.model.options import EnvironmentOptions, Limits, ProjectOptions, RuntimeOptions
from builder.model.trial import Trial
from builder.system import progress
from builder.system.results_folder import TRIALS, ResultsFolder
from builder.trial.runner import TrialPlan, run_trial


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    project: ProjectOptions
    environment: EnvironmentOptions
    runtime: RuntimeOptions
    limits: Limits
    results: ResultsFolder


@dataclass(frozen=True)
class Ran:
    lock: Lock
    trial: Trial
    folder: Path
    """Where the script's output and the files that it wrote are kept."""


def run(request: RunRequest) -> Ran:
    project = open_project(request.project)
    program = project.runnable_program()
    request.results.claim(())
    origin = choose_origin(project, request.environment, to_run=True)
    on_gpu = origin.gpu is not None
    runtime = choose_runtime(origin, request.runtime, gpu=on_gpu)
    progress.note(f"Running on {origin.lock.environment}.")
    folder = request.results.path / TRIALS / "last-run"
    plan = TrialPlan(lock=origin.lock, program=program, limits=request.limits, gpu=on_gpu, folder=folder)
    return Ran(origin.lock, run_trial(runtime, plan), folder)
