"""Where the checks of `publish` run. They always get the very layers that are pushed."""

from contextlib import AbstractContextManager, nullcontext

from builder.commands.docker_tools import images_for
from builder.commands.runtime_choice import docker_runtime
from builder.commands.tools import open_store
from builder.image.assembly import AssembledImage, Code
from builder.isolation.sandbox import has_namespaces
from builder.model.errors import EngineFault
from builder.model.lock import Lock
from builder.project.project import Project
from builder.registry.repository import Repository
from builder.runtime.interface import JobRunner
from builder.runtime.local.unpacked import running_in
from builder.system import host, progress
from builder.system.engine import Engine


def in_new_image(image: AssembledImage, lock: Lock, code: Code, project: Project) -> AbstractContextManager[JobRunner]:
    if _checks_need_the_engine():
        name = images_for(project).build(lock, code, ready=image)
        return nullcontext(docker_runtime(project, image=name))
    return running_in(image, open_store())


def in_published_image(repository: str, digest: str, project: Project) -> AbstractContextManager[JobRunner]:
    name = f"{repository}@{digest}"
    if _checks_need_the_engine():
        return nullcontext(docker_runtime(project, image=name))
    image = Repository(repository).pull(digest)
    progress.download(name, sum(layer.size for layer in image.layers))
    return running_in(image, open_store())


def _checks_need_the_engine() -> bool:
    """A namespace is quicker, and takes less disk. With neither, the checks lack the base's system libraries."""
    if not host.runs_environments():
        return True
    if has_namespaces():
        return False
    try:
        Engine()
    except EngineFault:
        return False
    return True
