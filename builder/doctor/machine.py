"""What `doctor` found, as plain data. `doctor --json` prints it, so a record can be judged on another machine."""

from dataclasses import dataclass, field
from typing import Any

from builder.model.gpu import Gpu


@dataclass(frozen=True, kw_only=True)
class Docker:
    context: str
    version: str
    desktop: bool
    linux: bool = True
    base_image_problem: str | None = None
    helper_problem: str | None = None
    gpu_works: bool | None = None
    """None where no container could be asked."""
    gpu_detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Active:
    """The active virtual or conda environment, where it holds TensorFlow."""

    prefix: str
    tensorflow: str
    cuda: str | None = None
    cudnn: str | None = None
    libraries: dict[str, list[str]] = field(default_factory=dict)
    """For each library that it needs, the different files of that name, in the order of the search path."""
    device: str | None = None
    """Where the convolution was started."""
    exit_code: int | None = 0
    """The convolution's. None if it hung."""
    output: str = ""


@dataclass(frozen=True, kw_only=True)
class Machine:
    system: str
    """linux, wsl2, windows or macos."""
    architecture: str
    avx: bool | None
    memory: int
    free_disk: int
    windows_memory: int | None = None
    gpu: Gpu | None = None
    driver_problem: str | None = None
    linux_driver_files: list[str] = field(default_factory=list)
    """Under WSL2, copies of the driver that hide the one that Windows provides."""
    on_windows_drive: list[str] = field(default_factory=list)
    docker: Docker | None = None
    docker_problem: str = ""
    active: Active | None = None

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> "Machine":
        kinds = {"gpu": Gpu, "docker": Docker, "active": Active}
        return cls(**row | {name: kind(**row[name]) for name, kind in kinds.items() if row.get(name)})
