"""`envbuild bisect` finds what breaks a script, and writes the nearest environment that trains."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial

from builder.commands.answer_files import lasting_pins, write_answer, write_no_answer
from builder.commands.bisect_question import question_for
from builder.commands.bisect_request import BisectRequest, SearchOptions
from builder.commands.early_lock import EarlyLock
from builder.commands.environment_files import check_writable, save_as_project_lock, write_environment
from builder.commands.gpu_choice import devices_for_jobs
from builder.commands.origin import Origin, choose_origin, on_the_engines_base
from builder.commands.release_reader import open_reader
from builder.commands.runtime_choice import choose_runtime, cluster_runtime, docker_runtime
from builder.commands.suggested_commands import exec_command, migrate_command, with_lasting_files
from builder.commands.tools import open_project, open_store
from builder.commands.trial_store import recommend, tensorflows_at_hand
from builder.lab.candidates import Candidates
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import FinishedTrial, added_folders
from builder.lab.readings import Readings
from builder.lab.real_lab import RealLab
from builder.lab.trial_log import TrialLog, log_name, open_trial_log
from builder.model.environment import Environment
from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.upstream import Change
from builder.project.first_release_identity import first_release_identity
from builder.project.program import Program
from builder.project.project import Project
from builder.report.bisect_result import BisectResult
from builder.report.pages import render_reports
from builder.resolve.imports import packages_in_use
from builder.runtime.interface import Runtime
from builder.search.reasons import Interrupted
from builder.search.search import search
from builder.search.verdict import Culprit, Verdict
from builder.system.results_folder import ANSWER_LOCK, ANSWER_PINS, ANSWER_RECORD, REPORTS

OnTrial = Callable[[Environment, FinishedTrial], None]
"""It is called with the user's own environment and with each trial as that ends."""


@dataclass(frozen=True)
class Bisected:
    origin: Origin
    result: BisectResult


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
