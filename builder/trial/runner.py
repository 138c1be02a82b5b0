"""Running one trial."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from builder.model.errors import Fault, Unbuildable
from builder.model.limits import Limits
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.model.redaction import without_values
from builder.model.trial import Outcome, Trial
from builder.project.program import Program
from builder.runtime.interface import Job, Runtime
from builder.runtime.output_log import OutputLog
from builder.runtime.watch_settings import watch_settings
from builder.system.files import write_atomically
from builder.trial.judge import judge


@dataclass(frozen=True, kw_only=True)
class TrialPlan:
    """What to run, in which environment and on which device."""

    lock: Lock
    program: Program
    limits: Limits
    gpu: bool
    device: str | None = None
    """The number of the one GPU to use. With None, the trial sees them all."""
    folder: Path | None = None
    """Where to keep the script's output and the files that it wrote."""


def run_trial(
    runtime: Runtime, plan: TrialPlan, progress: Progress, *, on_start: Callable[[], None] = lambda: None
) -> Trial:
    """Runs one trial and says what it did. `on_start` is called once the environment is installed."""
    secrets = plan.program.secrets
    log = OutputLog(progress, on_start)
    try:
        facts = runtime.run(plan.lock, _job(plan), log)
    except Unbuildable as error:
        return Trial(outcome=Outcome.UNBUILDABLE, message=error.message)
    except Fault as fault:
        raise Fault(without_values(fault.message, secrets), fault.hint) from None
    output = log.text()
    trial = judge(facts, output, locate=plan.program.locate, environment=plan.lock.environment)
    if plan.folder:
        write_atomically(plan.folder / "output.log", without_values(output, secrets))
    return trial.without(secrets)


def _job(plan: TrialPlan) -> Job:
    program = plan.program
    variables = dict(program.all_variables)
    if plan.device:
        variables["CUDA_VISIBLE_DEVICES"] = plan.device
    return Job(
        arguments=program.arguments,
        settings=watch_settings(plan.limits, needs_gpu=plan.gpu),
        built_in=program.built_in,
        directory=program.directory,
        folders=program.folders,
        further_paths=program.further_paths,
        read_only=program.read_only,
        variables=variables,
        gpu=plan.gpu,
        keep_files_in=plan.folder / "files" if plan.folder else None,
    )
