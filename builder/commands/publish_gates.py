"""What an image must pass before it is pushed. Everything runs on the CPU, since a CI runner has no GPU."""

from dataclasses import dataclass

from builder.catalog.combinations import Combinations
from builder.model.check import Status
from builder.model.errors import EnvbuildError
from builder.model.limits import Limits
from builder.model.lock import Lock
from builder.project.program import SHORT_FITS, Program
from builder.report.trials import summary
from builder.runtime.interface import JobRunner
from builder.system import progress
from builder.trial.runner import TrialPlan, run_trial
from builder.trial.verify import check_stack

_HINT = "Nothing was pushed. `envbuild bisect` finds what trains."


@dataclass(frozen=True)
class ScriptGate:
    """The user's own script, which must train in an image."""

    name: str
    program: Program
    limits: Limits


def check_image(in_image: JobRunner, lock: Lock, combinations: Combinations) -> None:
    """Raises an error unless the image passes `verify` and trains envbuild's own small models."""
    checks = check_stack(in_image, lock, combinations, gpu=False)
    failed = [f"{check.name} ({check.detail})" for check in checks if check.status is Status.FAIL]
    if failed:
        raise EnvbuildError(f"The image of {lock.environment} fails verify: {'; '.join(failed)}.", _HINT)
    trial = run_trial(in_image, TrialPlan(lock=lock, program=SHORT_FITS, limits=Limits(), gpu=False))
    if not (trial.passed and trial.steps):
        raise EnvbuildError(f"The image of {lock.environment} fails a short fit: {summary(trial)}", _HINT)


def check_script(in_image: JobRunner, lock: Lock, gate: ScriptGate) -> None:
    """Raises an error unless the user's script trains in the image."""
    plan = TrialPlan(lock=lock, program=gate.program, limits=gate.limits, gpu=False)
    with progress.working(f"Running {gate.name} in the image"):
        trial = run_trial(in_image, plan)
    if not (trial.passed and trial.steps):
        raise EnvbuildError(f"{gate.name} does not train in the image of {lock.environment}: {summary(trial)}", _HINT)
    progress.note(f"{gate.name} trains in the image: {summary(trial)}.")
