"""The container in which the workers of one envbuild run, with the store's volume and envbuild's own code."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from builder.isolation.builds import IN_OWN_CONTAINER
from builder.store.node_image import PYTHON, STORE_OWNER, VOLUME_PATH
from builder.store.volume import Volume
from builder.system import resources
from builder.system.containers import Attachment, idle_container, put_files
from builder.system.engine import LABEL, Engine, engine_errors

_CODE = "/opt/envbuild-code"
_NOT_COPIED = ("cli", "commands", "diagnose", "doctor", "lab", "reading", "report", "search", "trial")
"""Work for a node has no use for these packages of envbuild's."""
_VARIABLES = {
    "ENVBUILD_CACHE_DIR": VOLUME_PATH,
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PYTHONPATH": _CODE,
    IN_OWN_CONTAINER: "1",
}
_POWERS = "+chown,+dac_override,+fowner"
"""A worker keeps these of root's powers, so that it can take over or remove whatever a trial has left."""
_AS_THE_STORES_OWNER = [
    "setpriv",
    f"--reuid={STORE_OWNER}",
    f"--regid={STORE_OWNER}",
    "--clear-groups",
    f"--inh-caps={_POWERS}",
    f"--ambient-caps={_POWERS}",
]


@contextmanager
def node_container(engine: Engine, image: str, volume: Volume) -> Iterator[str]:
    """Gives the id of the running container."""
    container = idle_container(
        engine,
        image,
        user="0:0",
        labels={LABEL: "store"},
        mounts=[volume.mount()],
        cap_drop=["ALL"],
        cap_add=["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"],
    )
    with ExitStack() as running:
        with engine_errors("start the container for its store"):
            started = running.enter_context(container)
            put_files(engine, started, _own_code())
        yield started


def start_worker(engine: Engine, container: str) -> Attachment:
    command = [*_AS_THE_STORES_OWNER, PYTHON, "-m", "builder.store.node_worker"]
    with engine_errors("start the work on its store"):
        return Attachment.to_new_process(engine, container, command, _VARIABLES)


def _own_code() -> dict[str, bytes]:
    files = {}
    for module in resources.PACKAGE.rglob("*.py"):
        path = module.relative_to(resources.PACKAGE)
        if path.parts[0] not in _NOT_COPIED:
            files[f"{_CODE}/builder/{path.as_posix()}"] = module.read_bytes()
    for table in resources.folder("envs").glob("*.yaml"):
        files[f"{_CODE}/envs/{table.name}"] = table.read_bytes()
    return files
