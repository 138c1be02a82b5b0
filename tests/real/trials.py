"""Trials without the command line, which saves a second or two on each."""

from dataclasses import dataclass
from pathlib import Path

from builder.context.runtimes import docker_runtime
from builder.context.wiring import installer_for, open_project
from builder.model.options import Limits, ProjectOptions
from builder.model.trial import Trial
from builder.runtime.local.runtime import LocalRuntime
from builder.trial.runner import TrialPlan, run_trial
from tests.support import write
from tests.unit.recorded_progress import record_progress


@dataclass
class Ran:
    trial: Trial
    printed: str
    notes: str


class Trials:
    """Runs scripts in the working folder, all through one runtime, as a bisect does."""

    def __init__(self, lock, runtime_name, *, isolation, installer=None):
        self.name = runtime_name
        self.isolation = isolation
        self._lock = lock
        self._progress = record_progress()
        project = open_project(ProjectOptions())
        if runtime_name == "docker":
            self._runtime = docker_runtime(project)
        else:
            assert runtime_name == "local"
            self._runtime = LocalRuntime(installer or installer_for(project))

    def run(self, script, *, arguments=(), mounts=(), keep_in=None, patched=None):
        write(Path.cwd(), {"train.py": script})
        project = open_project(ProjectOptions(words=("train.py", *arguments), mounts=tuple(mounts)))
        program = project.patched_program({Path(name).resolve(): text for name, text in (patched or {}).items()})
        plan = TrialPlan(lock=self._lock, program=program, limits=Limits(), gpu=False, folder=keep_in)
        self._progress.printed = b""
        trial = run_trial(self._runtime, plan)
        return Ran(trial, self._progress.printed.decode(), "\n".join(self._progress.notes))

    def passing(self, script, **options):
        ran = self.run(script, **options)
        assert ran.trial.passed, ran.printed
        return ran
