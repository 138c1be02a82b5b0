"""`envbuild bisect` finds what breaks a script, and writes the nearest environment that trains."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from builder.catalog.gpus import Suitability, Support
from builder.context.answer_files import lasting_pins, write_answer
from builder.context.environment_files import check_writable, save_as_project_lock, write_environment
from builder.context.good_environment import good_environment
from builder.context.origin import (
    Origin,
    choose_origin,
    installation_to_run,
    prefix_to_start_from,
    with_sources_that_build,
)
from builder.context.searches import OnTrial, SearchRequest, conditions_for, open_lab
from builder.context.suggested_commands import exec_command, migrate_command, python_of_pip, with_lasting_files
from builder.context.wiring import open_project, open_store
from builder.diagnose.causes import known_cause, known_causes
from builder.lab.candidates import Candidates
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import added_folders
from builder.lab.forecasts import Forecaster
from builder.lab.old_logs import first_release_identity
from builder.lab.trial_log import log_name
from builder.model.environment import Environment
from builder.model.errors import InputError, Unbuildable
from builder.model.lock import LOCK_NAME, Lock
from builder.model.upstream import Change
from builder.model.versions import minor
from builder.project.locks import read_lock
from builder.project.project import Project
from builder.report.bisect_result import BisectResult
from builder.report.fix_in_place import setting_in_words
from builder.report.pages import render_reports
from builder.requirements.fix import RequirementsFix, requirements_fix
from builder.resolve.imports import packages_in_use
from builder.runtime.local.runtime import LocalRuntime
from builder.search.question import Card, Question
from builder.search.reasons import BrokenInstall, Interrupted
from builder.search.search import search
from builder.search.verdict import Culprit, Verdict, VerdictKind
from builder.system import host, progress, threads
from builder.system.results_folder import ANSWER_LOCK, ANSWER_PINS, ANSWER_RECORD, REPORTS, ResultsFolder


@dataclass(frozen=True, kw_only=True)
class BisectRequest(SearchRequest):
    slower: float | None
    """A trial fails if its steps are this many times slower than the good environment's."""
    repeat: int | None
    quick: bool
    """The search stops at the first environment that trains."""
    prefetch: bool
    build: bool
    """On Docker, the answer's image is built and tried."""
    save: bool
    """Write the answer as the project's own lock too."""


@dataclass(frozen=True)
class Bisected:
    origin: Origin
    result: BisectResult


def bisect(request: BisectRequest, on_trial: OnTrial) -> Bisected:
    """Runs the search, and writes the recommended environment and the reports into the results folder."""
    _refuse_contradictions(request)
    project = open_project(request.project)
    program = project.runnable_program()
    check_writable(project, request.results, save=request.save)
    request.results.claim([*REPORTS, ANSWER_LOCK, ANSWER_PINS, ANSWER_RECORD])
    request = replace(request, command_line=tuple(with_lasting_files(request.command_line, request.results)))

    origin = choose_origin(project, request.environment, to_run=True)
    origin, conditions = conditions_for(request, origin, program)
    is_local = isinstance(conditions.runtime, LocalRuntime)
    installable = with_sources_that_build(origin, conditions.runtime)
    if installable is not origin:
        origin = replace(installable, lock=conditions.runtime.pin_base(installable.lock)[0])
    conditions = replace(
        conditions,
        image_runtime=conditions.runtime.with_own_images() if request.build else None,
        installation=installation_to_run(project, request.environment, origin.gpu) if is_local else None,
        slower=request.slower,
        prefetch=request.prefetch,
    )
    early_lock = EarlyLock(request.results, search_goes_on=not request.quick)
    result = _search(request, origin, conditions, on_trial, early_lock)
    if lock := result.recommended:
        _write_recommendation(lock, replace(request, save=request.save and not result.was_interrupted), project)
        conditions.runtime.recommend(lock)
    else:
        early_lock.restore()
    request.results.write(render_reports(result), replace_all=False)
    return Bisected(origin, result)


def propose_fix(bisected: Bisected, recommended: Lock) -> RequirementsFix:
    """Returns the change that makes the requirements ask for the recommended versions. Nothing is written."""
    project = bisected.origin.project
    fixed = recommended.environment
    needs = bisected.origin.needs
    replacements = {pin.package for pin in needs.dead_pins}
    to_pin = {*bisected.result.packages_to_pin(fixed), *needs.inferred}
    to_pin.update(package for package in fixed.packages if package in replacements)
    if needs.inferred_start:
        to_pin.add(fixed.framework_axis)
    if to_pin and not _pins_this_release(project, fixed):
        to_pin.add(fixed.framework_axis)  # The other pins were tried with this release alone.
    folder = project.script.parent if project.script else Path.cwd()
    fix = requirements_fix(project.needs, recommended, to_pin, new_file=host.relative(folder / "requirements.txt"))

    gone = [pin for pin in needs.dead_pins if pin.listed.name not in {pin.package, *needs.names}]
    fix.remarks += [f"Remove {pin.listed}, which does not install." for pin in gone]
    if minor(fixed.python) != minor(bisected.result.origin.python) or "python" in replacements:
        fix.remarks.append(f"These versions were tried on Python {minor(fixed.python)}.")
    for name, value in fixed.variables.items():
        fix.remarks.append(f"It also needs {setting_in_words(name, value, fixed)}.")
    if in_script := to_pin & _pinned_by_the_script(project):
        fix.remarks.append(f"The script installs {', '.join(sorted(in_script))} itself: change those lines too.")
    return fix


def apply_fix(fix: RequirementsFix, recommended: Lock, request: BisectRequest) -> None:
    """Writes the change to the requirements, and records the answer again for the changed project."""
    fix.write()
    # The requirements now ask for the answer, so this change must not make the answer look out of date.
    changed_project = open_project(request.project)
    _write_recommendation(replace(recommended, requested=changed_project.requested), request, changed_project)


def _refuse_contradictions(request: BisectRequest) -> None:
    if request.slower and not request.good:
        raise InputError("--slower needs something to compare with.", "Add --good with a version that was fast.")
    if request.slower and request.ray:
        raise InputError("Step times from different nodes cannot be compared.", "Use --slower without --ray.")


class EarlyLock:
    """Writes an environment into the results folder as soon as it has trained, so that Ctrl-C does not lose it."""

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
            self._replaced = read_lock(path) if self._results.wrote(LOCK_NAME) else None
        write_environment(lock, self._results, code={})
        self._written = lock
        text = f"Saved as {host.shown(path)}."
        if self._search_goes_on:
            text += " Ctrl-C now keeps it; the search goes on."
        progress.note(text)

    def restore(self) -> None:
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
    today, install_refusal = _as_of_today(request, origin, candidates)
    question = _question_for(request, origin, candidates, imported, today)
    question = replace(question, has_installation=conditions.installation is not None)
    progress.note(f"Starting from {question.origin}.")
    conditions = replace(conditions, baseline=question.good)
    pips_python = threads.in_background(python_of_pip)
    former_identity = first_release_identity(conditions.program, origin.project.layout, open_store().metadata)
    with open_lab(
        request,
        origin,
        conditions,
        candidates,
        log_name=log_name(conditions.program.identity, conditions),
        former_log_name=log_name(former_identity, conditions),
        on_finished=partial(on_trial, question.origin),
        on_training=early_lock.write,
    ) as lab:
        verdict = search(question, lab)
        changes = _upstream_changes(verdict, lab.forecaster)
    lock = candidates.lock(verdict.recommended) if verdict.recommended else None
    differences = _differences_of_the_installation(verdict, request, origin, was_run=question.has_installation)
    if isinstance(verdict.reason, BrokenInstall):
        verdict = replace(verdict, causes=(known_cause("broken-install", *differences),), location=None)
    # Whoever has the versions installed has not been held up by their pins.
    dead_pins = origin.needs.dead_pins
    if (
        dead_pins
        and verdict.kind is VerdictKind.PASSES
        and not prefix_to_start_from(origin.project, request.environment)
    ):
        verdict = replace(verdict, kind=VerdictKind.FIXED)
    return BisectResult(
        verdict=verdict,
        dead_pins=dead_pins,
        inferred_start=origin.needs.inferred_start,
        installation_differs=differences,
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
        uses_zsh=os.environ.get("SHELL", "").endswith("zsh"),
        install_refusal=install_refusal,
        has_origins_python=not lock or pips_python.result() == minor(question.origin.python),
    )


def _differences_of_the_installation(
    verdict: Verdict, request: BisectRequest, origin: Origin, *, was_run: bool
) -> list[str]:
    """Returns how the user's installation differs from the origin, if that has trained and theirs may not."""
    is_in_doubt = isinstance(verdict.reason, BrokenInstall) or (verdict.kind is VerdictKind.PASSES and not was_run)
    prefix = prefix_to_start_from(origin.project, request.environment) if is_in_doubt else None
    if not (prefix and host.runs_environments()):
        return []
    from builder.doctor.installation import differences  # It imports the Docker SDK, which is slow.

    with progress.working("Checking the files of your installation"):
        return differences(prefix, origin.lock)


def _question_for(
    request: BisectRequest, origin: Origin, candidates: Candidates, imported: list[str], today: Environment | None
) -> Question:
    good = None
    if request.good:
        good = good_environment(request.good, origin, candidates)
    return Question(
        origin=origin.lock.environment,
        today=today,
        good=good,
        repeat=request.repeat,
        quick=request.quick,
        may_train_longer=not request.limits.max_steps,
        on_gpu=origin.gpu is not None,
        card=card_for(origin.planner.suitabilities()),
        known_causes=known_causes(),
        imported=tuple(imported),
        needs_major=origin.needs.major,
    )


def card_for(by_minor: Mapping[str, Suitability]) -> Card:
    """Returns what the search must know of the GPU: which minors run from PTX, and which of those are doubtful."""
    from_ptx = [name for name, suits in by_minor.items() if suits.support is Support.PTX]
    long_shots = [name for name, suits in by_minor.items() if suits.is_long_shot]
    return Card(from_ptx=frozenset(from_ptx), long_shots=frozenset(long_shots))


def _as_of_today(
    request: BisectRequest, origin: Origin, candidates: Candidates
) -> tuple[Environment | None, str | None]:
    """Returns what pip would install today, where the requirements leave that open and it is not the origin.

    The second value is a sentence on why they do not resolve today, if they do not.
    """
    pins = request.environment.pins
    has_requirements = origin.project.needs or origin.project.own_installs
    wants_known_good_combination = pins.release and not has_requirements
    if not origin.leaves_versions_open or pins.as_of or wants_known_good_combination or origin.needs.inferred_start:
        return None, None
    try:
        today = candidates.add(origin.planner.as_of_today(origin.lock, origin.needs))
    except Unbuildable as refusal:
        progress.note("As of today the requirements do not resolve, so that is not tried.")
        return None, refusal.message.partition("\n")[0]
    return today if today != origin.lock.environment else None, None


def _upstream_changes(verdict: Verdict, forecaster: Forecaster) -> dict[Culprit, Change]:
    """Returns what changed upstream for each culprit. The verdict stands without that, so Ctrl-C only cuts it short."""
    changes: dict[Culprit, Change] = {}
    if isinstance(verdict.reason, Interrupted):
        return changes
    with suppress(KeyboardInterrupt):
        for culprit in verdict.culprits:
            if change := forecaster.change_behind(culprit):
                changes[culprit] = change
    return changes


def _write_recommendation(lock: Lock, request: BisectRequest, project: Project) -> None:
    """Writes the environment's files, and records it as the answer that other commands go on to use."""
    write_environment(lock, request.results, code={})
    if request.save:
        save_as_project_lock(lock, project)
    write_answer(lock, project, request.environment.pins, request.results)


def _pins_this_release(project: Project, environment: Environment) -> bool:
    """Tells whether the requirements pin exactly the environment's release of the framework."""
    if not project.needs:
        return False
    return project.needs.framework_range(environment.python) == f"=={environment.framework_version}"


def _pinned_by_the_script(project: Project) -> set[str]:
    installs = project.own_installs
    if not installs:
        return set()
    return {line.name for line in [*installs.listed, *installs.framework_lines] if line.requirement.specifier}
