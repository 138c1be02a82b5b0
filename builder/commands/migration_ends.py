"""The two ends of a migration: the environment that trains, and the newer one that it aims at."""

from contextlib import suppress
from dataclasses import dataclass, replace

from builder.catalog.releases import find_release
from builder.commands.answer_files import read_answer
from builder.commands.answer_review import as_bisected
from builder.commands.good_environment import good_environment, is_a_version
from builder.commands.origin import Origin, choose_origin
from builder.commands.tools import open_project
from builder.diagnose.rules import all_switches
from builder.lab.candidates import Candidates
from builder.model.environment import LEGACY_KERAS, Environment
from builder.model.errors import InputError
from builder.model.lock import Lock
from builder.model.options import EnvironmentOptions, ProjectOptions
from builder.model.pins import Pins
from builder.model.versions import minor, version_key
from builder.project.project import Project
from builder.resolve.imports import packages_in_use
from builder.system import progress
from builder.system.results_folder import ANSWER_RECORD, ResultsFolder


@dataclass(frozen=True, kw_only=True)
class Start:
    project: Project
    good: str | Lock
    """The value of --good, or the lock of the last bisect's answer."""


def find_start(asked: ProjectOptions, good: str | None, results: ResultsFolder) -> Start:
    """The answer need not be up to date, since it is tried before anything rests on it."""
    if good:
        return Start(project=open_project(asked), good=good)
    folder = results.to_read(ANSWER_RECORD)
    answer = read_answer(folder)
    if not answer:
        raise InputError(
            "A migration starts from an environment that trains, and none is known.",
            "Name one with --good, as in `--good 2.15`, or have `envbuild bisect` find one first.",
        )
    requirements = as_bisected(asked, answer, folder).requirements
    return Start(project=open_project(replace(asked, requirements=requirements)), good=answer.lock)


def project_origin(project: Project, options: EnvironmentOptions) -> Origin:
    """Returns the project's own environment. It is never run: both ends take their other packages from it."""
    options = replace(options, pins=Pins())
    try:
        with progress.without_notes():
            origin = choose_origin(project, options, to_run=True)
    except InputError as refusal:
        if project.options.requirements or not (project.needs or project.declaration.problem):
            raise
        # Old pins are what a migration leaves behind, so they must not stop it.
        by_imports = open_project(replace(project.options, ignores_requirements=True))
        with progress.without_notes():
            origin = choose_origin(by_imports, options, to_run=True)
        progress.note(f"The project's requirements are passed over. {refusal.message}")
    if origin.project.needs:
        progress.note(f"Packages: {origin.needs.came_from}, as far as they fit each TensorFlow.")
    for note in origin.needs.notes:
        progress.note(note)
    return _without_legacy_keras(origin)


def candidates_of(origin: Origin) -> Candidates:
    assert origin.project.program
    imported = packages_in_use(origin.project.program, origin.lock.environment.packages)
    return Candidates(origin.planner, origin.lock, origin.needs, imported)


def good_locks(start: Start, origin: Origin, options: EnvironmentOptions) -> list[Lock]:
    """Returns what the good environment may be, the likeliest first.

    A new GPU is a common reason to migrate, so an environment that it is unlikely to run trains on the CPU.
    """
    if not origin.gpu:
        return _good_locks_for(start, origin)
    with suppress(InputError):  # If the GPU was not the reason, the same error comes again below.
        locks = _good_locks_for(start, origin)
        suitability = origin.planner.suitabilities().get(minor(locks[0].environment.tensorflow))
        if not (suitability and suitability.is_long_shot):
            return locks
    on_the_cpu = replace(options, gpu=replace(options.gpu, card="none"))
    locks = _good_locks_for(start, project_origin(start.project, on_the_cpu))
    progress.note(f"The good environment does not suit {origin.gpu}, so that one trains on the CPU.")
    return [_on_the_base_of(origin, lock) for lock in locks]


def target_environment(origin: Origin, candidates: Candidates, good: Lock, pins: Pins) -> Environment:
    release = find_release(pins.tensorflow) if pins.tensorflow else origin.planner.releases()[-1]
    trains = good.environment.tensorflow
    if version_key(release.version) < version_key(trains):
        raise InputError(
            f"TensorFlow {release.version} is older than {trains}, which the good environment has.",
            "A migration goes forward. Give --tf a newer release.",
        )
    if pins.python and not release.supports(pins.python):
        raise InputError(
            f"TensorFlow {release.version} has no build for Python {pins.python}.",
            f"Give --python one of {', '.join(release.pythons)}.",
        )
    target = candidates.known_good(release.version, python=pins.python)
    if not target:
        raise InputError(
            f"TensorFlow {release.version} cannot be installed for this GPU, with the packages that the code imports.",
            "Try another --tf. `envbuild combos` lists what the GPU can run.",
        )
    origin.planner.retargeted(candidates.lock(target))  # It warns if the GPU suits this release badly.
    return target


def _good_locks_for(start: Start, origin: Origin) -> list[Lock]:
    """A version says nothing of the other packages. The project's pins for those may be too new for its code."""
    if isinstance(start.good, Lock):
        return [_on_the_base_of(origin, origin.planner.retargeted(start.good))]
    candidates = candidates_of(origin)
    environments = [good_environment(start.good, origin, candidates)]
    if is_a_version(start.good):
        of_its_day = candidates.known_good(environments[0].tensorflow, keep_pins=False)
        if of_its_day and of_its_day not in environments:
            environments.append(of_its_day)
    return [candidates.lock(environment) for environment in environments]


def _on_the_base_of(origin: Origin, lock: Lock) -> Lock:
    return replace(lock, base_image=origin.lock.base_image, base_digest=origin.lock.base_digest)


def _without_legacy_keras(origin: Origin) -> Origin:
    """A bisect may have saved it in the project's lock, and it would make any script look migrated."""
    lock = origin.lock
    switch = all_switches()["legacy-keras"]
    if not switch.variables.keys() & lock.variables.keys():
        return origin
    variables = {name: value for name, value in lock.variables.items() if name not in switch.variables}
    packages = tuple(package for package in lock.packages if package.name != LEGACY_KERAS)
    return replace(origin, lock=replace(lock, variables=variables, packages=packages))
