"""`envbuild bench` measures training: envbuild's own small models, or the user's script."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from builder.context.origin import Origin, choose_origin
from builder.context.runtimes import choose_runtime
from builder.context.wiring import open_project
from builder.model.lock import Lock
from builder.model.options import EnvironmentOptions, Limits, ProjectOptions, RuntimeOptions
from builder.model.trial import Trial
from builder.project.program import Program, built_in
from builder.project.project import Project
from builder.runtime.devices import for_the_driver
from builder.system import progress
from builder.trial.runner import TrialPlan, run_trial

MODELS = ("dense", "convolutional", "recurrent")
STEPS = 100


@dataclass(frozen=True, kw_only=True)
class BenchRequest:
    versions: Sequence[str]
    """The releases of TensorFlow to compare. With none, the project's own environment is measured."""
    project: ProjectOptions
    environment: EnvironmentOptions
    runtime: RuntimeOptions
    limits: Limits


@dataclass(frozen=True)
class Measurement:
    lock: Lock
    model: str
    trial: Trial


def bench(request: BenchRequest) -> list[Measurement]:
    """Returns one measurement for each version, model and device."""
    project = open_project(request.project)
    # Every version is locked first, so that a mistake in the last one shows before anything is measured.
    origins = [choose_origin(project, options, to_run=True) for options in _environments(request)]
    programs = _programs(project, request.limits)
    measurements = []
    for origin in origins:
        measurements += _measure(origin, programs, request)
    return measurements


def _environments(request: BenchRequest) -> list[EnvironmentOptions]:
    environments = []
    for version in request.versions:
        pins = replace(request.environment.pins, release=version)
        environments.append(replace(request.environment, pins=pins))
    return environments or [request.environment]


def _programs(project: Project, limits: Limits) -> dict[str, Program]:
    """Returns the programs to measure by their names: the user's own, or else the built-in models."""
    if project.program:
        name = project.options.module or project.options.words[0]
        return {name: project.runnable_program()}
    steps = str(limits.max_steps or STEPS)
    variables = for_the_driver(project.variables)
    return {model: replace(built_in("benchmark.py", steps, model), variables=variables) for model in MODELS}


def _measure(origin: Origin, programs: dict[str, Program], request: BenchRequest) -> list[Measurement]:
    lock = origin.lock
    runtime = choose_runtime(origin, request.runtime, gpu=origin.gpu is not None)
    # The first import compiles bytecode, which would count against whichever version is new here.
    warm_up = TrialPlan(lock=lock, program=built_in("benchmark.py", "1"), limits=request.limits, gpu=False)
    run_trial(runtime, warm_up)

    with_and_without_gpu = [True, False] if origin.gpu else [False]
    measurements = []
    for name, program in programs.items():
        for on_gpu in with_and_without_gpu:
            plan = TrialPlan(lock=lock, program=program, limits=request.limits, gpu=on_gpu)
            with progress.working(f"Measuring {name} on {lock.environment}"):
                trial = run_trial(runtime, plan)
            measurements.append(Measurement(lock, name, trial))
    return measurements
