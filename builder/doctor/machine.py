"""What `doctor` found, as plain data.

`doctor --json` prints these fields under their own names, so a record can be judged on another machine.
"""

from dataclasses import dataclass, field
from enum import Enum

from builder.model.gpu import Gpu


class System(str, Enum):
    LINUX = "linux"
    WSL2 = "wsl2"
    WINDOWS = "windows"
    MACOS = "macos"


@dataclass(frozen=True, kw_only=True)
class Docker:
    context: str
    version: str
    desktop: bool
    linux: bool = True
    base_image_problem: str | None = None
    helper_problem: str | None = None
    gpu_works: bool | None = None
    """Whether cuInit works in a container, or None if it could not be called in one."""
    gpu_detail: str = ""


@dataclass(frozen=True, kw_only=True)
class ActiveTensorflow:
    """The active virtual or conda environment, if it holds TensorFlow."""

    prefix: str
    tensorflow: str
    cuda: str | None = None
    cudnn: str | None = None
    libraries: dict[str, list[str]] = field(default_factory=dict)
    """For each library that it needs, the different files of that name, in the order of the search path."""
    device: str | None = None
    """The device on which the convolution was started."""
    exit_code: int | None = 0
    """The exit code of the convolution, or None if it hung."""
    output: str = ""


@dataclass(frozen=True, kw_only=True)
class Machine:
    system: System
    architecture: str
    avx: bool | None
    memory: int
    free_disk: int
    windows_memory: int | None = None
    gpu: Gpu | None = None
    hiding_selection: str | None = None
    """The value of CUDA_VISIBLE_DEVICES, if it hides every card of the machine."""
    driver_problem: str | None = None
    linux_driver_files: list[str] = field(default_factory=list)
    """Under WSL2, copies of the driver that hide the one that Windows provides."""
    on_windows_drive: list[str] = field(default_factory=list)
    docker: Docker | None = None
    docker_problem: str = ""
    active: ActiveTensorflow | None = None
