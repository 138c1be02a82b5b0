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
    lock, program, limits, gpu, folder = plan.lock, plan.program, plan.limits, plan.gpu, plan.folder
    variables = {"CUDA_VISIBLE_DEVICES": plan.device} if plan.device else {}
    log = OutputLog(progress, on_start)
    job = Job(
        arguments=program.arguments,
        built_in=program.built_in,
        directory=program.directory,
        folders=program.folders,
        read_only=program.read_only,
        variables={**program.all_variables, **variables},
        # Kernels that are compiled from PTX can take half an hour before the first step.
        settings={**limits.settings(), "needs_gpu": gpu, "start_factor": 4 if gpu else 1},
        gpu=gpu,
        keep_files_in=folder and folder / "files",
    )
    try:
        facts = runtime.run(lock, job, log)
    except Unbuildable as error:
        return Trial(outcome=Outcome.UNBUILDABLE, message=error.message)
    except Fault as fault:
        raise Fault(without_values(fault.message, program.secrets), fault.hint) from None
    trial = judge(facts, log.text(), locate=program.locate, environment=lock.environment)
    if folder:
        write_atomically(folder / "output.log", without_values(log.text(), program.secrets))
    return trial.without(program.secrets)
