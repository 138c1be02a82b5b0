"""`envbuild migrate` finds the edits with which a script trains on a newer TensorFlow, and writes them as a patch."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from builder.commands.answer_files import lasting_copy, write_no_answer
from builder.commands.environment_files import check_writable, write_environment
from builder.commands.migration_ends import (
    Start,
    candidates_of,
    find_start,
    good_locks,
    project_origin,
    target_environment,
)
from builder.commands.origin import on_the_engines_base
from builder.commands.release_reader import open_reader
from builder.commands.runtime_choice import choose_runtime
from builder.commands.suggested_commands import exec_command, options_to_start_from, with_lasting_files
from builder.commands.trial_store import recommend
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import added_folders
from builder.lab.migration_lab import FinishedAttempt, MigrationLab, Setting
from builder.lab.readings import Readings
from builder.lab.trial_log import log_name, open_trial_log
from builder.migration.migrate import Ending, Migration, migrate
from builder.model.environment import FRAMEWORK, Environment
from builder.model.errors import InputError
from builder.model.fingerprint import fingerprint
from builder.model.limits import Limits
from builder.model.lock import LOCK_NAME, Lock
from builder.model.options import EnvironmentOptions, ProjectOptions, RuntimeOptions
from builder.model.upstream import Change
from builder.project.project import Project
from builder.report.actions import split_at_dashes
from builder.report.migration_pages import render_migration_reports
from builder.report.migration_result import MigrationResult
from builder.rewriting.diffs import unified_diff
from builder.rewriting.patch import unpatched
from builder.system import host, progress
from builder.system.results_folder import ANSWER_LOCK, ANSWER_RECORD, PATCH, REPORTS, ResultsFolder

OnAttempt = Callable[[Environment, FinishedAttempt], None]
"""It is called with the environment that the migration aims at, and with each trial as that ends."""


@dataclass(frozen=True, kw_only=True)
class MigrateRequest:
    project: ProjectOptions
    environment: EnvironmentOptions
    """Its pins describe the environment to move to."""
    runtime: RuntimeOptions
    limits: Limits
    good: str | None
    max_trials: int
    fresh: bool
    results: ResultsFolder
    command_line: tuple[str, ...]


def migrate_project(request: MigrateRequest, on_attempt: OnAttempt) -> MigrationResult:
    start = find_start(request.project, request.good, request.results)
    project = start.project
    program = project.runnable_program()
    _refuse_legacy_keras(project)
    check_writable(project, request.results, save=False)
    request.results.claim([*REPORTS, PATCH, ANSWER_RECORD])
    command = _lasting_command(request, start)

    origin = project_origin(project, request.environment)
    runtime = choose_runtime(origin, request.runtime, gpu=origin.gpu is not None)
    base_image = None
    if runtime.name == "docker":
        origin, base_image = on_the_engines_base(origin)
    goods = good_locks(start, origin, request.environment)
    good = goods[0]
    candidates = candidates_of(origin)
    target = target_environment(origin, candidates, good, request.environment.pins)
    progress.note(f"From {good.environment} to {target}.")

    conditions = Conditions(
        program=program,
        limits=request.limits,
        runtime=runtime,
        gpu=origin.gpu,
        memory=request.runtime.memory,
        baseline=good.environment,
        base_image=base_image,
    )
    setting = Setting(conditions=conditions, project=project, goods=goods, max_trials=request.max_trials)
    name = fingerprint(["migrate", log_name(program.identity, conditions)])
    with (
        open_trial_log(request.results, name, installed=(), first_release_name=name, fresh=request.fresh) as log,
        open_reader(origin.planner.locker.index) as reader,
    ):
        readings = Readings(reader, candidates, log.folder)
        lab = MigrationLab(setting, candidates, readings, log, partial(on_attempt, target))
        migration = migrate(lab, unpatched(program), [lock.environment for lock in goods], target)
        change = _upstream_change(migration, readings)

    patched = migration.best.patch.contents if migration.best else {}
    diff = unified_diff(patched) if patched else None
    recommended = lab.lock(migration.recommended.environment) if migration.recommended else None
    result = MigrationResult(
        migration=migration,
        target=target,
        diff=diff,
        patch_file=request.results.path / PATCH,
        lasting_patch=lasting_copy(diff.data, ".patch", request.results) if diff else None,
        change=change,
        recommended=recommended,
        trials=lab.finished,
        good_runs=lab.good_runs,
        command=command,
        exec_command=exec_command(
            recommended, request.project, request.runtime, request.results, program, added_folders(lab.finished)
        ),
        runtime=runtime.name,
        gpu=origin.gpu.name if origin.gpu else None,
        native_windows=sys.platform == "win32",
    )
    _hand_over(result, project, request.results)
    return result


def _lasting_command(request: MigrateRequest, start: Start) -> list[str]:
    """Returns the user's command in a form that does not depend on which bisect was the last."""
    ours, scripts = split_at_dashes(with_lasting_files(request.command_line, request.results))
    if not isinstance(start.good, Lock):
        return [*ours, *scripts]
    requirements = None if request.project.requirements else start.project.options.requirements
    return [*ours, *options_to_start_from(start.good, requirements, request.results), *scripts]


def _refuse_legacy_keras(project: Project) -> None:
    if project.variables.get("TF_USE_LEGACY_KERAS", "0").lower() in ("1", "true"):
        raise InputError(
            "With TF_USE_LEGACY_KERAS the script stays on Keras 2.",
            "To migrate, take it out of --env or environment.yml.",
        )


def _upstream_change(migration: Migration, readings: Readings) -> Change | None:
    """Reads what lies behind the failure that is left, in the first package that it points at and that has moved."""
    if migration.ending is not Ending.NO_REWRITE or not migration.best:
        return None
    good = migration.good.environment
    bad = migration.best.environment
    failure = migration.best.trial
    packages = [bad.tensorflow_name if package in FRAMEWORK else package for package in failure.packages]
    for package in dict.fromkeys([*packages, bad.tensorflow_name]):
        if good.packages.get(package) == bad.packages.get(package):
            continue
        if change := readings.change_between(package, good=good, bad=bad, failure=failure):
            return change
    return None


def _hand_over(result: MigrationResult, project: Project, results: ResultsFolder) -> None:
    """The last bisect's answer stays, so that a later migration can start from it too."""
    write_no_answer(results)
    if result.recommended:
        write_environment(result.recommended, results, code={})
        if results.wrote(ANSWER_LOCK):
            kept = host.shown(results.path / ANSWER_LOCK)
            progress.note(f"{LOCK_NAME} is now the migration's. The environment of the last bisect stays in {kept}.")
        recommend(result.recommended, project, result.runtime)
    results.write(render_migration_reports(result), replace_all=False)
    if result.diff:
        results.write({PATCH: result.diff.data}, replace_all=False)
    elif results.wrote(PATCH):
        progress.note(f"{host.shown(result.patch_file)} was of an earlier migration, and has been removed.")
        result.patch_file.unlink()
