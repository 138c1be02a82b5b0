"""Where an environment is run: in Docker, on this machine itself, or on a Ray cluster."""

import importlib.util
import textwrap
from typing import TYPE_CHECKING

from builder.context.origin import Origin
from builder.context.wiring import installer_for, open_store
from builder.model.errors import EngineFault, InputError
from builder.model.gpu import Gpu
from builder.model.options import AUTO, RuntimeOptions
from builder.project.project import Project
from builder.runtime.interface import Runtime
from builder.runtime.local.runtime import LocalRuntime
from builder.system import host, progress

# The Docker SDK is slow to import and Ray is optional, so each is imported only where it is used.
if TYPE_CHECKING:
    from builder.runtime.docker.runtime import DockerRuntime
    from builder.runtime.ray.runtime import RayRuntime

_LONGEST_DETAIL = 240


def choose_runtime(origin: Origin, options: RuntimeOptions, *, gpu: bool) -> Runtime:
    """Returns the runtime that the user names. With none named, it is Docker if that works, and else the local one."""
    if options.runtime == "local":
        if origin.image:
            raise InputError("--image needs Docker.", "Drop --runtime local.")
        return _local_runtime(origin.project, options)
    try:
        runtime = docker_runtime(origin.project, image=origin.image, memory=options.memory)
        runtime.fetch_base(origin.lock)
        # With --runtime docker the engine is checked only for a GPU run, since a missing GPU raises no error.
        if gpu or options.runtime == AUTO:
            runtime.check(origin.lock, gpu=gpu)
    except EngineFault as fault:
        if options.runtime == "docker" or origin.image or not host.runs_environments():
            raise
        progress.note(f"Runtime: local. {_in_one_line(fault)}")
        return _local_runtime(origin.project, options)
    progress.note("Runtime: docker.")
    return runtime


def docker_runtime(project: Project, *, image: str | None = None, memory: str | None = None) -> "DockerRuntime":
    """Returns a runtime on the Docker engine.

    With `image`, everything runs in that image.
    """
    from builder.context.docker import images_for, node_for
    from builder.runtime.docker.runtime import DockerRuntime

    images = images_for(project)
    node = node_for(images.engine, project)
    installer = installer_for(project)
    return DockerRuntime(images, installer, node, image=image, memory=memory)


def cluster_runtime(address: str, gpu: Gpu | None, options: RuntimeOptions) -> "RayRuntime":
    if options.runtime == "docker" or not host.runs_environments():
        raise InputError("--ray uses the local runtime of each node.", "Run it from Linux, without --runtime.")
    if not importlib.util.find_spec("ray"):
        raise InputError("--ray needs Ray.", "Install envbuild with its `ray` extra, here and on every node.")
    from builder.runtime.ray.runtime import RayRuntime

    return RayRuntime(address, gpu, open_store())


def _in_one_line(fault: EngineFault) -> str:
    if not fault.detail:
        return fault.message
    return f"{fault.summary}: {textwrap.shorten(fault.detail, _LONGEST_DETAIL, placeholder=' ...')}"


def _local_runtime(project: Project, options: RuntimeOptions) -> LocalRuntime:
    if options.memory:
        raise InputError("--memory limits containers only.", "Use it with --runtime docker.")
    return LocalRuntime(installer_for(project))
