"""What trials and real work in a container have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from docker.types import Mount

from builder.model.variables import combined
from builder.runtime.interface import device_variables
from builder.system import host

LABEL = "envbuild.container"
SHARED_MEMORY = "2g"
"""Docker's 64 MB is too little for NCCL and for data loaders."""
DIRECTX_LIBRARIES = Mount("/usr/lib/wsl", "/usr/lib/wsl", type="bind", read_only=True)


@dataclass
class ContainerEnvironment:
    """How a container gets its environment."""

    image: str
    variables: dict[str, str]
    mounts: list[Mount] = field(default_factory=list)


def bind(path: Path, *, read_only: bool = False) -> Mount:
    return Mount(host.inside(path), str(path), type="bind", read_only=read_only)


def container_variables(placement: ContainerEnvironment, asked: Mapping[str, str], *, gpu: bool) -> dict[str, str]:
    """The user's id has no entry in the container's /etc/passwd, so it needs a name and a home."""
    return combined({"HOME": "/tmp", "USER": "trainer"}, asked, device_variables(gpu=gpu), placement.variables)
