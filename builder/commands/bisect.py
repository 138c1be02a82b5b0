"""`envbuild bisect` finds what breaks a script, and writes the nearest environment that trains."""

import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from builder.catalog.combinations import companions, tied_packages, turning_points
from builder.catalog.suitability import Suitability, Support
from builder.context.answer_files import lasting_pins, write_answer, write_no_answer
from builder.context.environment_files import check_writable, save_as_project_lock, write_environment
from builder.context.good_environment import good_environment
from builder.context.gpu import devices_for_jobs
from builder.context.origin import Origin, choose_origin, on_the_engines_base
from builder.context.runtimes import choose_runtime, cluster_runtime, docker_runtime
from builder.context.suggested_commands import exec_command, migrate_command, with_lasting_files
from builder.context.trial_store import recommend, tensorflows_at_hand
from builder.context.wiring import open_project, open_reader, open_store
from builder.diagnose.rules import all_rules
from builder.lab.candidates import Candidates
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import FinishedTrial, added_folders
from builder.lab.forecasts import Readings
from builder.lab.real_lab import RealLab
from builder.lab.trial_log import TrialLog, log_name, open_trial_log
from builder.model.environment import Environment
from builder.model.errors import InputError, Unbuildable
from builder.model.lock import LOCK_NAME, Lock
from builder.model.options import EnvironmentOptions, Limits, ProjectOptions, RuntimeOptions
from builder.model.upstream import Change
from builder.model.versions import minor
from builder.project.first_release_identity import first_release_identity
from builder.project.locks import read_lock
from builder.project.program import Program
from builder.project.project import Project
from builder.report.bisect_result import BisectResult
from builder.report.fix_in_place import setting_in_words
from builder.report.pages import render_reports
from builder.requirements.fix import RequirementsFix, requirements_fix
from builder.resolve.imports import packages_in_use
from builder.runtime.interface import Runtime
from builder.search.question import Card, Question
from builder.search.reasons import Interrupted
from builder.search.search import search
from builder.search.verdict import Culprit, Verdict
from builder.system import host, progress
from builder.system.results_folder import ANSWER_LOCK, ANSWER_PINS, ANSWER_RECORD, REPORTS, ResultsFolder

OnTrial = Callable[[Environment, FinishedTrial], None]
"""It is called with the user's own environment and with each trial as that ends."""


@dataclass(frozen=True)
class Bisected:
    origin: Origin
    result: BisectResult


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    good: str | None
    """A version, a date, a file or an image that is known to work."""
    slower: float | None
    """A trial fails if its steps are this many times slower than the good environment's."""
    repeat: int | None
    quick: bool
    """The search stops at the first environment that trains."""
    max_trials: int
    max_minutes: float | None
    jobs: int | None
    ray: str | None
    """The address of a Ray cluster to run the trials on."""
    prefetch: bool
    build: bool
    """On Docker, the answer's image is built and tried."""
    fresh: bool
    """The trials of an earlier run are forgotten."""


@dataclass(frozen=True, kw_only=True)
class BisectRequest:
    project: ProjectOptions
    environment: EnvironmentOptions
    runtime: RuntimeOptions
    limits: Limits
    search: SearchOptions
    results: ResultsFolder
    save: bool
    """Write the answer as the project's own lock too."""
    command_line: tuple[str, ...]
    """The command as the user typed it, for the reports."""


def bisect(request: BisectRequest, on_trial: OnTrial) -> Bisected:
    _refuse_contradictions(request.search)
    project = open_project(request.project)
    program = project.runnable_program()
    check_writable(project, request.results, save=request.save)
    request.results.claim([*REPORTS, ANSWER_LOCK, ANSWER_PINS, ANSWER_RECORD])
    request = replace(request, command_line=tuple(with_lasting_files(request.command_line, request.results)))

    origin = choose_origin(project, request.environment, to_run=True)
    conditions = _conditions(request, origin, program)
    if conditions.runtime.name == "docker":
        origin, base_image = on_the_engines_base(origin)
        conditions = replace(conditions, base_image=base_image)
    early_lock = EarlyLock(request.results, search_goes_on=not request.search.quick)
    result = _search(request, origin, conditions, on_trial, early_lock)
    if not result.recommended:
        early_lock.take_back()
    _hand_over(request, project, result)
    return Bisected(origin, result)


def write_recommendation(lock: Lock, request: BisectRequest, project: Project) -> None:
    """Writes the environment's files, and records it as the answer that other commands go on to use."""
    write_environment(lock, request.results, code={})
    if request.save:
        save_as_project_lock(lock, project)
    write_answer(lock, project, request.environment.pins, request.results)


def _refuse_contradictions(options: SearchOptions) -> None:
    if options.slower and not options.good:
        raise InputError("--slower needs something to compare with.", "Add --good with a version that was fast.")
    if options.slower and options.ray:
        raise InputError("Step times from different nodes cannot be compared.", "Use --slower without --ray.")


def _conditions(request: BisectRequest, origin: Origin, program: Program) -> Conditions:
    options = request.search
    runtime: Runtime
    devices: list[str | None]
    if options.ray:
        cluster = cluster_runtime(options.ray, origin.gpu, request.runtime)
        runtime = cluster
        devices = [None] * (options.jobs or cluster.width)
    else:
        runtime = choose_runtime(origin, request.runtime, gpu=origin.gpu is not None)
        devices = devices_for_jobs(origin.gpu, options.jobs or 1)
    return Conditions(
        program=program,
        limits=request.limits,
        runtime=runtime,
        image_runtime=_image_runtime(request, origin, runtime),
        gpu=origin.gpu,
        devices=devices,
        memory=request.runtime.memory,
        slower=options.slower,
        max_minutes=options.max_minutes,
        prefetch=options.prefetch,
    )


def _image_runtime(request: BisectRequest, origin: Origin, runtime: Runtime) -> Runtime | None:
    """Returns the runtime for a last trial in the answer's own image, if there is to be one."""
    if not (request.search.build and runtime.name == "docker"):
        return None
    return docker_runtime(origin.project, memory=request.runtime.memory, real_images=True)


class EarlyLock:
    def __init__(self, results: ResultsFolder, *, search_goes_on: bool) -> None:
        self._results = results
        self._search_goes_on = search_goes_on
        self._written: Lock | None = None
        self._replaced: Lock | None = None
        """The lock that was in the folder before the search."""

    def write(self, lock: Lock) -> None:
        if lock == self._written:
            return
        path = self._results.path / LOCK_NAME
        if not self._written:
            write_no_answer(self._results)
            self._replaced = read_lock(path) if self._results.wrote(LOCK_NAME) else None
        write_environment(lock, self._results, code={})
        self._written = lock
        text = f"An environment that has trained is in {host.shown(path)}."
        if self._search_goes_on:
            text += " Ctrl-C now keeps it; the rest finds the exact releases."
        progress.note(text)

    def take_back(self) -> None:
        """Leaves the folder with the environment that it had before, or with none."""
        if self._written and self._replaced:
            write_environment(self._replaced, self._results, code={})
        elif self._written:
            self._results.write({})


def _search(
    request: BisectRequest, origin: Origin, conditions: Conditions, on_trial: OnTrial, early_lock: EarlyLock
) -> BisectResult:
    imported = packages_in_use(conditions.program, origin.lock.environment.packages)
    candidates = Candidates(origin.planner, origin.lock, origin.needs, imported)
    question = question_for(request, origin, candidates, imported)
    conditions = replace(conditions, baseline=question.good)
    index = origin.planner.locker.index
    with _trial_log(request, origin.project, conditions) as log, open_reader(index) as reader:
        readings = Readings(reader, candidates, log.folder)
        show_trial = partial(on_trial, question.origin)
        lab = RealLab(conditions, candidates, readings, log, show_trial, early_lock.write)
        with redirect_stdout(sys.stderr):  # Ray prints its warnings, and standard output is for the answer alone.
            verdict = search(question, lab)
        changes = _upstream_changes(verdict, readings)
    lock = candidates.lock(verdict.recommended) if verdict.recommended else None
    return BisectResult(
        verdict=verdict,
        changes=changes,
        origin=verdict.origin or question.origin,
        today=question.today,
        resolved_on=origin.resolved_on,
        imported=imported,
        recommended=lock,
        trials=lab.finished,
        command=request.command_line,
        exec_command=exec_command(
            lock, request.project, request.runtime, request.results, conditions.program, added_folders(lab.finished)
        ),
        migrate_command=migrate_command(lock, request),
        pins_file=lasting_pins(lock, request.results) if lock else "",
        runtime=conditions.runtime.name,
        gpu=origin.gpu.name if origin.gpu else None,
        native_windows=sys.platform == "win32",
    )


def _upstream_changes(verdict: Verdict, readings: Readings) -> dict[Culprit, Change]:
    """The answer is whole without these, so Ctrl-C only leaves them out."""
    changes: dict[Culprit, Change] = {}
    if isinstance(verdict.reason, Interrupted):
        return changes
    with suppress(KeyboardInterrupt):
        for culprit in verdict.culprits:
            if change := readings.change_behind(culprit):
                changes[culprit] = change
    return changes


def _trial_log(request: BisectRequest, project: Project, conditions: Conditions) -> AbstractContextManager[TrialLog]:
    former_identity = first_release_identity(conditions.program, project.layout, open_store().metadata)
    return open_trial_log(
        request.results,
        log_name(conditions.program.identity, conditions),
        tensorflows_at_hand(project, conditions.runtime.name),
        first_release_name=log_name(former_identity, conditions),
        fresh=request.search.fresh,
    )


def _hand_over(request: BisectRequest, project: Project, result: BisectResult) -> None:
    """Writes the reports and the recommended environment, which the store then keeps from being pruned."""
    if lock := result.recommended:
        write_recommendation(lock, replace(request, save=request.save and not result.was_interrupted), project)
        recommend(lock, project, result.runtime)
    else:
        write_no_answer(request.results)
    request.results.write(render_reports(result), replace_all=False)


def question_for(request: BisectRequest, origin: Origin, candidates: Candidates, imported: list[str]) -> Question:
    options = request.search
    good = None
    if options.good:
        good = good_environment(options.good, origin, candidates)
    return Question(
        origin=origin.lock.environment,
        today=_as_of_today(request, origin, candidates),
        good=good,
        repeat=options.repeat,
        max_trials=options.max_trials,
        quick=options.quick,
        may_train_longer=not request.limits.max_steps,
        on_gpu=origin.gpu is not None,
        card=card_for(origin.planner.suitabilities()),
        rules=all_rules(),
        imported=tuple(imported),
        companions=companions(),
        tied=tied_packages(),
        turning_points=turning_points(),
    )


def card_for(by_minor: Mapping[str, Suitability]) -> Card:
    from_ptx = [name for name, suits in by_minor.items() if suits.support is Support.PTX]
    long_shots = [name for name, suits in by_minor.items() if suits.is_long_shot]
    return Card(from_ptx=frozenset(from_ptx), long_shots=frozenset(long_shots))


def _as_of_today(request: BisectRequest, origin: Origin, candidates: Candidates) -> Environment | None:
    """Returns what pip would install today, where the requirements leave that open and it is not the origin."""
    pins = request.environment.pins
    has_requirements = origin.project.needs or origin.project.notebook_installs
    asks_for_a_known_good_one = pins.tensorflow and not has_requirements
    if not origin.leaves_versions_open or pins.as_of or asks_for_a_known_good_one:
        return None
    try:
        today = candidates.add(origin.planner.as_of_today(origin.lock, origin.needs))
    except Unbuildable as refusal:
        progress.note(f"As of today the requirements do not resolve, so that is not tried. {refusal.message}")
        return None
    return today if today != origin.lock.environment else None


def propose_fix(bisected: Bisected, recommended: Lock) -> RequirementsFix:
    """Returns the change that makes the requirements ask for the recommended versions. Nothing is written."""
    project = bisected.origin.project
    fixed = recommended.environment
    to_pin = {*bisected.result.packages_to_pin(fixed), *bisected.origin.needs.inferred}
    if to_pin and not _pins_this_tensorflow(project, fixed):
        to_pin.add(fixed.tensorflow_name)  # The other pins were tried with this release alone.
    folder = project.script.parent if project.script else Path.cwd()
    fix = requirements_fix(project.needs, recommended, to_pin, new_file=host.relative(folder / "requirements.txt"))

    if minor(fixed.python) != minor(bisected.result.origin.python):
        fix.remarks.append(f"These versions were tried on Python {minor(fixed.python)}.")
    for name, value in fixed.variables.items():
        fix.remarks.append(f"It also needs {setting_in_words(name, value, fixed)}.")
    if in_cells := to_pin & _pinned_by_notebook(project):
        fix.remarks.append(f"The notebook installs {', '.join(sorted(in_cells))} itself: change those cells too.")
    return fix


def apply_fix(fix: RequirementsFix, recommended: Lock, request: BisectRequest) -> None:
    fix.write()
    # The requirements now ask for the answer, so this change must not make the answer look out of date.
    changed_project = open_project(request.project)
    write_recommendation(replace(recommended, requested=changed_project.requested), request, changed_project)


def _pins_this_tensorflow(project: Project, environment: Environment) -> bool:
    if not project.needs:
        return False
    return project.needs.tensorflow_range(environment.python) == f"=={environment.tensorflow}"


def _pinned_by_notebook(project: Project) -> set[str]:
    installs = project.notebook_installs
    if not installs:
        return set()
    return {line.name for line in [*installs.listed, *installs.tensorflow] if line.requirement.specifier}
