"""The variables that show the GPU to a process or hide it, and those of a container."""

from collections.abc import Mapping
from pathlib import Path

from builder.model.variables import combined
from builder.system import host

_FOR_THE_DRIVER = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_CACHE_", "DML_VISIBLE_DEVICES")
"""The variables whose names start so choose the cards, and say where compiled kernels are kept."""


def device_variables(*, gpu: bool) -> dict[str, str]:
    if not gpu:
        return {"CUDA_VISIBLE_DEVICES": "-1", "DML_VISIBLE_DEVICES": "-1"}
    if host.is_wsl():
        # cuDNN 8 asks for the unversioned libcuda.so, which WSL2's loader cache does not list.
        return {"LD_LIBRARY_PATH": host.WSL_LIBRARIES}
    return {}


def container_variables(asked: Mapping[str, str], own: Mapping[str, str], *, home: Path, gpu: bool) -> dict[str, str]:
    """`own` are those of the image or the environment. The user's id is not in its /etc/passwd, so it needs a name."""
    return combined({"USER": "trainer", "HOME": host.inside(home)}, asked, device_variables(gpu=gpu), own)


def for_the_driver(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns those of the user's variables that hold for envbuild's own scripts too."""
    return {name: value for name, value in variables.items() if name.startswith(_FOR_THE_DRIVER)}
