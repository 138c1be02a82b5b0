"""Running one trial, and deciding when its script has to run again.

A trial is one run of the script, unless envbuild itself may have caused that run's failure: by not mounting a folder,
by damaged installed files, or by cutting the training short.
"""

import glob
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from builder.diagnose.error import owner_of
from builder.diagnose.rules import causes_of_failed_run
from builder.model.environment import Environment
from builder.model.errors import InputError, Unbuildable
from builder.model.framework import is_framework_or_add_on
from builder.model.lock import Lock
from builder.model.missing_names import IMPORT_ERRORS, lacks_a_name_for_sure
from builder.model.options import Limits
from builder.model.trial import ENDLESS, KnownStall, Outcome, Trial
from builder.project.program import Program
from builder.redaction.variables import known_secrets
from builder.runtime.interface import Comparison, Job, JobRunner, watch_settings
from builder.runtime.output import OutputLog
from builder.system import host, progress
from builder.system.files import remove_tree, write_atomically
from builder.trial.diagnosis import fault_shown_by
from builder.trial.judge import Judged, judge
from builder.trial.kept_files import redact_kept_files
from builder.trial.missing_files import folders_to_add
from builder.trial.outside_world import missing_paths, transient_fault

MOST_ADDED_FOLDERS = 10
AFFORDABLE_SECONDS = 300
"""The second run trains to the end if that should take no longer. Otherwise it spends this long on short epochs."""
ESTIMATE_MARGIN = 2
_OUTCOMES_A_CUT_CAN_CAUSE = (Outcome.EXCEPTION, Outcome.STALL, Outcome.REJECTED)
_PATH_IN_AN_ERROR = re.compile(r"""\[Errno \d+\] [^:\n]+: b?'([^'\n]+)'|(?<![\w.:/])(/[\w.][^\s'"`:;,()]*)""")
_API_ERROR = re.compile(r"^(TypeError|AttributeError|KeyError: '|NotImplementedError)")


@dataclass(frozen=True, kw_only=True)
class TrialPlan:
    """What to run, in which environment and on which device."""

    lock: Lock
    program: Program
    limits: Limits
    gpu: bool
    stands_in_for: Environment | None = None
    """The environment in whose terms the trial is judged, if the lock has another build of the framework."""
    device: str | None = None
    """What CUDA_VISIBLE_DEVICES calls the one GPU to use. With None, the trial sees all that the user does."""
    folder: Path | None = None
    """Where to keep the script's output and the files that it wrote."""
    added_folders: tuple[Path, ...] = ()
    """The folders that the script has turned out to need, besides the program's own."""
    comparison: Comparison | None = None
    known_stall: KnownStall | None = None
    is_compared: bool = False
    """Whether a pass may still become a failure when it is compared with a good environment's run."""
    known_errors: Sequence[str] = ()
    """Patterns for errors that no amount of training mends, so that a trial which was cut short need not run again."""

    @property
    def folders(self) -> tuple[Path, ...]:
        return (*self.program.folders, *self.added_folders)


def run_trial(
    runtime: JobRunner,
    plan: TrialPlan,
    *,
    on_start: Callable[[], None] = lambda: None,
    on_rest: Callable[[], None] = lambda: None,
    on_consulted: Callable[[Sequence[str]], None] = lambda patterns: None,
    on_unrecorded: Callable[[], None] = lambda: None,
) -> Trial:
    """Runs one trial and returns what it did.

    `on_start` is called once the environment is installed, and `on_rest` while the script seems about to stall idly.
    `on_consulted` gets glob patterns for the files that the script opened or missed. `on_unrecorded` is called if it
    may have used more than these, such as the network.
    """
    try:
        return _Runs(runtime, plan, on_start, on_rest, on_consulted, on_unrecorded).trial()
    except Unbuildable as error:
        return Trial(outcome=Outcome.UNBUILDABLE, message=error.message)


@dataclass
class _Runs:
    """The runs of one trial. Each changes the plan for the next."""

    runtime: JobRunner
    plan: TrialPlan
    on_start: Callable[[], None]
    on_rest: Callable[[], None]
    on_consulted: Callable[[Sequence[str]], None]
    on_unrecorded: Callable[[], None]

    def trial(self) -> Trial:
        first = self._run_with_its_files()
        trial = first.trial
        is_known = any(re.search(error, trial.message) for error in self.plan.known_errors)
        if may_follow_from_the_cut(trial) and not is_known:
            progress.note("The script failed after its training was cut short, so it runs again for longer.")
            self.plan = replace(self.plan, limits=limits_for_second_run(self.plan.limits, first.facts.seconds_cut))
            trial = after_second_run(trial, self._run_with_its_files().trial)
        return replace(trial, mounted=tuple(str(folder) for folder in self.plan.added_folders))

    def _run_with_its_files(self) -> Judged:
        """Runs the script, and again with more mounts for as long as it misses files that this machine has."""
        judged = self._run_undamaged()
        while needed := folders_to_add(judged, _job(self.plan)):
            names = ", ".join(str(folder) for folder in needed)
            if len(self.plan.added_folders) >= MOST_ADDED_FOLDERS:
                raise InputError(
                    f"The script needs yet more folders: {names}.", "Name the one around them with --mount."
                )
            progress.note(f"The script looks for files in {names}, so it runs again with that mounted.")
            self.plan = replace(self.plan, added_folders=(*self.plan.added_folders, *needed))
            judged = self._run_undamaged()
        return judged

    def _run_undamaged(self) -> Judged:
        """Runs the script, and again if the installed files prove damaged, so that no package is wrongly blamed."""
        began = time.monotonic()
        judged = self._run()
        may_be_blamed = not judged.trial.passed or self.plan.is_compared
        if may_be_blamed and self.runtime.repair(self.plan.lock, within=time.monotonic() - began):
            progress.note("The trial ran on damaged files, so it runs again.")
            return self._run()
        return judged

    def _run(self) -> Judged:
        plan = self.plan
        program = plan.program
        if plan.folder:
            remove_tree(plan.folder)
        log = OutputLog(self.on_start, self.on_rest)
        job = _job(plan)
        try:
            facts = self.runtime.run(plan.lock, job, log)
        finally:
            if job.keep_files_in:
                redact_kept_files(job.keep_files_in, known_secrets())
        output = log.text()
        if plan.folder:
            write_atomically(plan.folder / "output.log", known_secrets().hidden(output))
        must_train = program.code.training.present
        environment = plan.stands_in_for or plan.lock.environment
        judged = judge(facts, output, locate=program.locate, environment=environment, must_train=must_train)
        if fault := transient_fault(judged.trial, judged.facts):
            raise fault
        self.on_consulted([*facts.consulted, *missing_paths(judged.trial, judged.facts), *_paths_in(judged)])
        if facts.unrecorded:
            self.on_unrecorded()
        return judged


def _paths_in(judged: Judged) -> list[str]:
    """Returns patterns for the paths that the error names, which native code may have opened or failed to write."""
    messages = "\n".join(raised.message for raised in judged.facts.exception_chain)
    paths = [refused or named for refused, named in _PATH_IN_AN_ERROR.findall(messages)]
    return [glob.escape(path) for path in paths if "-packages/" not in path]


def _job(plan: TrialPlan) -> Job:
    program = plan.program
    variables = host.variables_for_no_screen() | program.all_variables
    if plan.device:
        variables["CUDA_VISIBLE_DEVICES"] = plan.device
    training = program.code.training
    settings = replace(
        watch_settings(plan.limits, needs_gpu=plan.gpu),
        is_launcher=program.launcher is not None,
        guards=training.guards,
        training_functions=training.functions,
        check=program.check,
        comparison=plan.comparison,
        known_stall=plan.known_stall,
    )
    return Job(
        arguments=program.arguments,
        settings=settings,
        built_in=program.built_in,
        directory=program.directory,
        folders=plan.folders,
        further_paths=[*program.further_paths, *program.own_files],
        mounts=program.named_folders,
        read_only=program.read_only,
        patched=program.patched,
        variables=variables,
        gpu=plan.gpu,
        keep_files_in=plan.folder / "files" if plan.folder else None,
    )


def may_follow_from_the_cut(trial: Trial) -> bool:
    """Tells whether the script may have failed only because the budget cut its training short.

    No amount of training brings back a missing name, or fixes what a rule knows as a mistake or as the
    environment's fault.
    """
    if not trial.shortened or trial.outcome not in _OUTCOMES_A_CUT_CAN_CAUSE or trial.error == ENDLESS:
        return False
    if trial.in_import or trial.message.startswith(IMPORT_ERRORS) or lacks_a_name_for_sure(trial.message):
        return False
    if fault_shown_by(trial.causes):
        return False
    causes = causes_of_failed_run(trial.message)
    return not any(cause.side == "environment" for cause in causes)


def limits_for_second_run(limits: Limits, seconds_cut: float | None) -> Limits:
    """Returns the larger limits for the second run of a script that failed after its training was cut short.

    `seconds_cut` is how much training was left out. It is None for a custom loop, whose length is not known.
    """
    if (seconds_cut or 0) <= AFFORDABLE_SECONDS:
        seconds = max(limits.train_seconds, ESTIMATE_MARGIN * AFFORDABLE_SECONDS)
        limits = replace(limits, max_steps=None, train_seconds=seconds)
    return replace(limits, short_epoch_seconds=AFFORDABLE_SECONDS)


def after_second_run(first: Trial, second: Trial) -> Trial:
    """Returns the second run, or a skipped trial if our budget may still be why that failed."""
    if not may_follow_from_the_cut(second) or _does_not_depend_on_training(first, second):
        return second
    message = f"it failed after the budget had cut training short, which may be why: {second.message}"
    return replace(second, outcome=Outcome.SKIPPED, message=message, causes=(), script_fault=None)


def _does_not_depend_on_training(first: Trial, second: Trial) -> bool:
    """Tells whether both runs raised the very same error, and it is the framework's or an API error."""
    if second.outcome is not Outcome.EXCEPTION or second.script_fault or first.message != second.message:
        return False
    if "None" in second.message:  # A lookup of the latest checkpoint gives None if none has been written yet.
        return False
    raised_in_framework = is_framework_or_add_on(owner_of(second.stacks.rpartition("\n")[2]))
    return bool(raised_in_framework or _API_ERROR.search(second.message))
