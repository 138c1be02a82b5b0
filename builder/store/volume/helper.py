"""The volume, and the helper container in which envbuild's own code works on it."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib import metadata

import docker.errors
from docker.types import Mount

from builder import resources
from builder.isolation.builds import IN_OWN_CONTAINER
from builder.model.fingerprint import fingerprint
from builder.store.derived_image import Recipe, apt_install
from builder.store.store import Store
from builder.store.volume.messages import Settings
from builder.system.containers import ProcessStreams, idle_container, put_files
from builder.system.engine import LABEL, Engine, engine_errors

DEPENDENCIES = (
    "filelock",
    "msgspec",
    "packaging",
    "platformdirs",
    "psutil",
    "py-rattler",
    "pypi-simple",
    "pyyaml",
    "requests",
    "tomli",
    "uv",
)
"""The packages in the helper image. A module with work for a node may import these, and no other."""
PYTHON = "/opt/envbuild-helper/bin/python"
VOLUME_PATH = "/opt/envbuild-store"
"""Where every container has the volume. An environment has its own path baked in, so that must not vary."""
STORE_OWNER = 61717
"""The user id that owns the store's files. No trial runs with it, so none can change them."""
_CERTIFICATES = "/tmp/envbuild-ca.crt"
_HINT = (
    "Check the engine's network, the proxy and your pip or uv index settings, then run the same command again. "
    "The base image must be a Debian or Ubuntu with Python 3.10 or later among its packages."
)
_PIP_NAMES = {
    "UV_DEFAULT_INDEX": "PIP_INDEX_URL",
    "UV_INSECURE_HOST": "PIP_TRUSTED_HOST",
    "HTTP_PROXY": "HTTP_PROXY",
    "HTTPS_PROXY": "HTTPS_PROXY",
    "NO_PROXY": "NO_PROXY",
}
_HTTP_CONFLICT = 409
_CODE_PATH = "/opt/envbuild-code"
_NOT_COPIED = ("cli", "commands", "context", "diagnose", "doctor", "lab", "report", "search", "trial", "upstream")
"""The packages of envbuild's that the container does not get, since no work for a node uses them."""
_VARIABLES = {
    "ENVBUILD_CACHE_DIR": VOLUME_PATH,
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PYTHONPATH": _CODE_PATH,
    IN_OWN_CONTAINER: "1",
}
_CAPABILITIES = "+chown,+dac_override,+fowner"
"""The capabilities that a worker keeps, so that it can take over or remove whatever a trial has left."""
_AS_THE_STORES_OWNER = [
    "setpriv",
    f"--reuid={STORE_OWNER}",
    f"--regid={STORE_OWNER}",
    "--clear-groups",
    f"--inh-caps={_CAPABILITIES}",
    f"--ambient-caps={_CAPABILITIES}",
]


class Volume:
    """The Docker volume that belongs to one store of this machine. The engine makes it when it is first mounted."""

    def __init__(self, engine: Engine, store: Store) -> None:
        self.name = f"envbuild-store-{fingerprint(str(store.root))}"
        self._engine = engine

    def mount(self) -> Mount:
        return Mount(VOLUME_PATH, self.name, type="volume")

    def exists(self) -> bool:
        with engine_errors(f"look up the volume {self.name}"):
            try:
                self._engine.api.inspect_volume(self.name)
            except docker.errors.NotFound:
                return False
        return True

    def remove(self) -> bool:
        """Removes the volume, and tells whether it is gone. The engine keeps one that any container has mounted."""
        with engine_errors(f"remove the volume {self.name}"):
            try:
                self._engine.api.remove_volume(self.name)
            except docker.errors.NotFound:
                return True
            except docker.errors.APIError as error:
                if error.status_code == _HTTP_CONFLICT:
                    return False
                raise
        return True


def helper_tag() -> str:
    """Returns the helper image's tag.

    The base is no part of it: one helper serves all bases, and `envbuild cache` finds it without knowing any.
    """
    return f"helper-{fingerprint(_script())}"


def helper_recipe(base: str, settings: Settings) -> Recipe:
    return Recipe(
        tag=helper_tag(),
        label="envbuild's installer",
        base=base,
        script=_script(),
        hint=_HINT,
        variables=_pip_variables(settings.download_variables),
        files={_CERTIFICATES: settings.certificates + b"\n"},
    )


@contextmanager
def node_container(engine: Engine, image: str, volume: Volume) -> Iterator[str]:
    """Starts the helper container with the volume and envbuild's code, and yields its id."""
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
            container_id = running.enter_context(container)
            put_files(engine, container_id, _own_code())
        yield container_id


def start_worker(engine: Engine, container: str) -> ProcessStreams:
    command = [*_AS_THE_STORES_OWNER, PYTHON, "-m", "builder.runtime.docker.worker"]
    with engine_errors("start the work on its store"):
        return ProcessStreams.to_new_process(engine, container, command, _VARIABLES)


def _script() -> str:
    """Returns the shell script that makes the helper image from its base."""
    pins = [f"{name}=={metadata.version(name)}" for name in DEPENDENCIES]
    commands = [
        apt_install(["ca-certificates", "git", "python3-venv"]),
        f"cat /etc/ssl/certs/ca-certificates.crt >> {_CERTIFICATES}",
        f"python3 -m venv {PYTHON.removesuffix('/bin/python')}",
        f"{PYTHON} -m pip install --quiet --no-cache-dir --cert {_CERTIFICATES} {shlex.join(pins)}",
        f"rm {_CERTIFICATES}",
        # A new volume takes the owner of the folder that it is mounted over.
        f"install --directory --owner {STORE_OWNER} --group {STORE_OWNER} {VOLUME_PATH}",
    ]
    return " && ".join(commands)


def _pip_variables(download_variables: Mapping[str, str]) -> dict[str, str]:
    variables = {"PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    for uv_name, pip_name in _PIP_NAMES.items():
        if uv_name in download_variables:
            variables[pip_name] = download_variables[uv_name]
    extras = [download_variables[name] for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL") if name in download_variables]
    if extras:
        variables["PIP_EXTRA_INDEX_URL"] = " ".join(extras)
    return variables


def _own_code() -> dict[str, bytes]:
    """Returns the content of envbuild's modules and tables, by their paths in the container."""
    files = {}
    for module in resources.PACKAGE.rglob("*.py"):
        path = module.relative_to(resources.PACKAGE)
        if path.parts[0] not in _NOT_COPIED:
            files[f"{_CODE_PATH}/builder/{path.as_posix()}"] = module.read_bytes()
    for table in resources.folder("envs").rglob("*.yaml"):
        files[f"{_CODE_PATH}/envs/{table.relative_to(resources.folder('envs')).as_posix()}"] = table.read_bytes()
    return files
