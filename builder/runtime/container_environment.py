"""What trials and real work in a container have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from docker.types import Mount

from builder.model.variables import combined
from builder.runtime.devices import device_variables
from builder.store.node import Node
from builder.system import host

SHARED_MEMORY = "2g"
"""Docker's 64 MB is too little for NCCL and for data loaders."""
DIRECTX_DEVICE = "/dev/dxg"
"""Under WSL2, an environment without CUDA reaches the GPU through this device and the libraries below."""
DIRECTX_LIBRARIES = Mount("/usr/lib/wsl", "/usr/lib/wsl", type="bind", read_only=True)
_USER = {"USER": "trainer"}
"""The user's id has no entry in the container's /etc/passwd, so it needs a name."""


@dataclass(frozen=True, kw_only=True)
class ContainerEnvironment:
    """How a container gets a lock's environment: from its image alone, or from the store as well."""

    image: str
    variables: dict[str, str]
    has_cuda: bool
    mounts: list[Mount] = field(default_factory=list)
    node: Node | None = None
    """It is set if the mounts hold the whole store of this node."""

    def variables_with(self, asked: Mapping[str, str], *, home: str, gpu: bool) -> dict[str, str]:
        """Returns all the variables of a container, given those that the job or the command asks for."""
        return combined(_USER, {"HOME": home}, asked, device_variables(gpu=gpu), self.variables)


def bind(path: Path, *, read_only: bool = False) -> Mount:
    return Mount(host.inside(path), str(path), type="bind", read_only=read_only)
