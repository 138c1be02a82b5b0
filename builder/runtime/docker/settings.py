"""The settings of a container, which trials, real work and the check of the engine have in common."""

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
"""Docker's 64 MB is too little for NCCL and for data loaders."""
DIRECTX_DEVICE = "/dev/dxg"
"""Under WSL2, DirectML reaches the GPU through this device and the libraries below."""
DIRECTX_LIBRARIES = Mount("/usr/lib/wsl", "/usr/lib/wsl", type="bind", read_only=True)


@dataclass(frozen=True, kw_only=True)
class ContainerEnvironment:
    """How a container gets a lock's environment: from its image alone, or from the store as well."""

    image: str
    variables: dict[str, str]
    uses_directx: bool
    read_only: Mapping[Path, Path] = field(default_factory=dict)
    shared: Mapping[Path, Path] = field(default_factory=dict)
    """These two are folders of the store, as in a View."""
    volumes: list[Mount] = field(default_factory=list)
    node: Node | None = None
    """It is set if the volumes hold the whole store of this node."""

    def variables_with(self, asked: Mapping[str, str], *, home: Path, gpu: bool) -> dict[str, str]:
        return container_variables(asked, self.variables, home=home, gpu=gpu)


def engines_mount(attachment: Attachment) -> Mount:
    """The engine mounts an overlay as a volume, so the container needs no privileges. It goes with the container."""
    target = host.inside(attachment.target)
    if not attachment.overlay:
        return Mount(target, str(attachment.source), type="bind", read_only=attachment.read_only)
    options = {"type": "overlay", "device": "overlay", "o": f"{attachment.overlay},redirect_dir=on"}
    return Mount(target, None, no_copy=True, driver_config=DriverConfig("local", options))


def trial_settings(
    engine: Engine, mounts: list[Mount], *, gpu: bool, uses_directx: bool, memory: str | None
) -> HostConfig:
    """The container gets all of NVIDIA's cards, since WSL2 offers no other choice. Its variables choose among them."""
    if gpu and uses_directx:
        mounts = [*mounts, DIRECTX_LIBRARIES]
    settings: HostConfig = engine.api.create_host_config(
        mounts=mounts,
        devices=[DIRECTX_DEVICE] if gpu and uses_directx else None,
        device_requests=ALL_GPUS if gpu and not uses_directx else None,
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
