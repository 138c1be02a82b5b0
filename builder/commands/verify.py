"""`envbuild verify` checks an environment's GPU libraries, with or without a GPU."""

from collections.abc import Mapping
from dataclasses import dataclass

from builder.catalog.combinations import Combinations
from builder.context.answer_review import review_answer
from builder.context.runtimes import choose_runtime
from builder.model.diagnosis import Check
from builder.model.lock import Lock
from builder.model.options import EnvironmentOptions, ProjectOptions, RuntimeOptions
from builder.runtime.devices import for_the_driver
from builder.system import progress
from builder.system.gpu_detection import detect_gpu, has_directx
from builder.system.results_folder import ResultsFolder
from builder.trial.verify import check_stack


@dataclass(frozen=True, kw_only=True)
class VerifyRequest:
    project: ProjectOptions
    environment: EnvironmentOptions
    runtime: RuntimeOptions
    results: ResultsFolder


@dataclass(frozen=True)
class Verified:
    lock: Lock
    checks: list[Check]


def verify(request: VerifyRequest) -> Verified:
    review = review_answer(request.project, request.environment, request.results)
    origin = review.origin(request.environment, to_run=False)
    variables = for_the_driver(origin.project.variables)
    on_gpu = _has_gpu_for(origin.lock, variables)
    runtime = choose_runtime(origin, request.runtime, gpu=on_gpu)
    combinations = Combinations(origin.lock.framework, request.environment.gpu.combinations)
    checks = check_stack(runtime, origin.lock, combinations, gpu=on_gpu, variables=variables)
    if not origin.lock.target:
        progress.note("This environment is for the CPU. Name a card with --gpu to check a CUDA stack.")
    return Verified(origin.lock, checks)


def _has_gpu_for(lock: Lock, variables: Mapping[str, str]) -> bool:
    """Tells whether this machine has the kind of GPU that the lock is made for, with CUDA or with DirectML."""
    if lock.cuda:
        here = detect_gpu(variables)
        return bool(here and here.capability)
    return lock.target is not None and has_directx()
