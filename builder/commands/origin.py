"""The origin: the environment that a command starts from.

It is the first of these that there is: a lock that the user names, the project's own lock, and a new lock made from
the pins and the project's requirements.
"""

import datetime
from dataclasses import dataclass, replace

from builder.catalog.combinations import Combinations
from builder.commands.gpu_choice import gpu_to_run_on, target_gpu
from builder.commands.named_lock import named_lock, on_base_image
from builder.commands.project_lock import lock_project
from builder.commands.tools import installer_for
from builder.image.plan import base_reference
from builder.model.gpu import Gpu
from builder.model.lock import LOCK_NAME, Lock
from builder.model.options import EnvironmentOptions
from builder.project.locks import read_lock
from builder.project.needs import Needs
from builder.project.project import Project
from builder.resolve.locker import Locker
from builder.resolve.planner import Planner
from builder.resolve.pylock import Resolution
from builder.resolve.pypi import Query
from builder.system import host, progress
from builder.system.results_folder import ResultsFolder


@dataclass(frozen=True, kw_only=True)
class Origin:
    project: Project
    lock: Lock
    needs: Needs
    """What the lock was made from, which the other environments of a search must provide too."""
    planner: Planner
    """It makes other locks for the same GPU."""
    resolved_on: datetime.date | None = None
    """The day that decided the versions which the needs leave open, if they leave any and one day did."""
    leaves_versions_open: bool = False
    image: str | None = None
    """The finished image to run in, if the user named one."""

    @property
    def gpu(self) -> Gpu | None:
        return self.planner.gpu


def choose_origin(project: Project, options: EnvironmentOptions, *, to_run: bool) -> Origin:
    """With `to_run`, the environment is for this machine, and is reproduced even if its GPU is known not to run it."""
    if lock := named_lock(project, options):
        return origin_from_lock(lock, project, options, to_run=to_run)

    path = project.lock_path()
    own_lock = read_lock(path) if path else None
    if path and own_lock and not _asks_for_other_versions(project, options):
        remark = ", which is out of date" if project.changes_since(own_lock) else ""
        progress.note(f"Environment: {host.shown(path)}{remark}.")
        return origin_from_lock(own_lock, project, options, to_run=to_run)

    gpu = target_gpu(options.gpu, None, project.variables)
    if to_run:
        gpu = gpu_to_run_on(gpu, options.gpu, project.variables)
    planner = _planner(project, options, gpu)
    locked = lock_project(project, planner, options.pins, to_run=to_run)
    lock = on_base_image(locked.lock, options.base_image)
    return Origin(
        project=project,
        lock=lock,
        needs=locked.needs,
        planner=planner,
        resolved_on=locked.resolved_on,
        leaves_versions_open=locked.leaves_versions_open,
    )


def choose_origin_to_write(project: Project, options: EnvironmentOptions, results: ResultsFolder) -> Origin:
    """Chooses for `render` and `build`, which bring a lock up to date and keep as many of its versions as they can."""
    if lock := named_lock(project, options):
        return origin_from_lock(lock, project, options, to_run=False)

    earlier = None
    if path := project.lock_path():
        earlier = read_lock(path)
        if not _asks_for_other_versions(project, options) and not project.changes_since(earlier):
            progress.note(f"Environment: {host.shown(path)}.")
            return origin_from_lock(earlier, project, options, to_run=False)
    elif results.wrote(LOCK_NAME):
        earlier = read_lock(results.path / LOCK_NAME)

    planner = _planner(project, options, target_gpu(options.gpu, earlier, project.variables))
    keeping = None if options.upgrade else earlier
    locked = lock_project(project, planner, options.pins, keeping=keeping)
    lock = locked.lock
    if keeping:
        lock = replace(
            lock, variables=keeping.variables, base_image=keeping.base_image, base_digest=keeping.base_digest
        )
    return Origin(project=project, lock=on_base_image(lock, options.base_image), needs=locked.needs, planner=planner)


def origin_from_lock(lock: Lock, project: Project, options: EnvironmentOptions, *, to_run: bool) -> Origin:
    """Keeps the lock's packages. Its CUDA changes only if it is to run on, or is asked for, another GPU."""
    gpu = target_gpu(options.gpu, lock, project.variables)
    if to_run:
        gpu = gpu_to_run_on(gpu, options.gpu, project.variables)
    planner = _planner(project, options, gpu)
    if to_run or not options.gpu.is_automatic:
        lock = planner.retargeted(lock, allow_impossible=to_run)
    lock = on_base_image(lock, options.base_image)
    return Origin(project=project, lock=lock, needs=Needs("a lock"), planner=planner, image=options.image)


def on_the_engines_base(origin: Origin) -> tuple[Origin, str]:
    """Pins the origin to the base image as the Docker engine has it, and returns that image's id too."""
    from builder.commands.docker_tools import images_for  # The Docker SDK is slow to import.

    images = images_for(origin.project)
    lock = images.with_base_digest(origin.lock)
    return replace(origin, lock=lock), images.engine.fetch(base_reference(lock))["Id"]


def _asks_for_other_versions(project: Project, options: EnvironmentOptions) -> bool:
    return bool(options.pins or options.upgrade or project.options.requirements)


def _planner(project: Project, options: EnvironmentOptions, gpu: Gpu | None) -> Planner:
    def in_engine(query: Query) -> Resolution | None:
        from builder.commands.docker_tools import resolve_in_engine  # The Docker SDK is slow to import.

        return resolve_in_engine(project, query)

    combinations = Combinations(options.gpu.combinations)
    installer = installer_for(project)
    locker = Locker(
        cache=installer.store.metadata,
        uv=installer.uv,
        combinations=combinations,
        interpreter=installer.interpreter if host.runs_environments() else None,
        in_engine=in_engine,
        refresh=options.upgrade,
        own_packages=project.own_package_names,
    )
    return Planner(locker, combinations, gpu, named=not options.gpu.is_automatic)
