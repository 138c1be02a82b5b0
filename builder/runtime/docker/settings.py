"""The settings of a container, which trials, `envbuild exec` and the check of the engine have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from docker.types import DriverConfig, HostConfig, LogConfig, Mount

from builder.isolation.workspace import Attachment
from builder.runtime.devices import container_variables
from builder.store.node import Node
from builder.system import host
from builder.system.engine import ALL_GPUS, Engine

SHARED_MEMORY = "2g"
"""The size of /dev/shm. Docker's 64 MB is too little for NCCL and for data loaders."""
DIRECTX_DEVICE = "/dev/dxg"
"""Under WSL2, DirectML reaches the GPU through this device and the libraries below."""
DIRECTX_LIBRARIES = Mount("/usr/lib/wsl", "/usr/lib/wsl", type="bind", read_only=True)


@dataclass(frozen=True, kw_only=True)
class ContainerEnvironment:
    """How a container gets a lock's environment: from its image alone, or from the store as well."""

    image: str
    variables: dict[str, str]
    uses_directml: bool
    read_only: Mapping[Path, Path] = field(default_factory=dict)
    shared: Mapping[Path, Path] = field(default_factory=dict)
    """Like `read_only`, folders of the store by their targets, as in a View."""
    volumes: list[Mount] = field(default_factory=list)
    node: Node | None = None
    """The node whose whole store is in the volumes, if any."""

    def variables_with(self, asked: Mapping[str, str], *, home: Path, gpu: bool) -> dict[str, str]:
        return container_variables(asked, self.variables, home=home, gpu=gpu)


def docker_mount(attachment: Attachment) -> Mount:
    """Returns an attachment as a Docker mount.

    An overlay becomes a volume, which the engine mounts, so the container needs no privileges. The volume is removed
    with the container.
    """
    target = host.inside(attachment.target)
    if not attachment.overlay:
        return Mount(target, str(attachment.source), type="bind", read_only=attachment.read_only)
    options = {"type": "overlay", "device": "overlay", "o": f"{attachment.overlay},redirect_dir=on"}
    return Mount(target, None, no_copy=True, driver_config=DriverConfig("local", options))


def trial_settings(
    engine: Engine, mounts: list[Mount], *, gpu: bool, uses_directml: bool, memory: str | None
) -> HostConfig:
    """Returns the host configuration of a trial's container.

    With `gpu` it gets all of NVIDIA's cards, since WSL2 offers no other choice. Its variables choose among them.
    """
    if gpu and uses_directml:
        mounts = [*mounts, DIRECTX_LIBRARIES]
    settings: HostConfig = engine.api.create_host_config(
        mounts=mounts,
        devices=[DIRECTX_DEVICE] if gpu and uses_directml else None,
        device_requests=ALL_GPUS if gpu and not uses_directml else None,
        shm_size=SHARED_MEMORY,
        mem_limit=memory,
        memswap_limit=memory,
        group_add=engine.groups,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        log_config=LogConfig(type="none"),
        auto_remove=True,
    )
    return settings
