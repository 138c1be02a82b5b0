"""CUDA toolkits and cuDNN: where each comes from and what it needs."""

from dataclasses import dataclass
from typing import Any

from builder.model.errors import Unbuildable
from builder.model.versions import major, minor, numbers
from builder.system import resources

FIRST_CUDNN_WHEEL = (8, 5)


@dataclass(frozen=True)
class Source:
    conda: tuple[str, ...]
    wheels: tuple[str, ...]


def toolkit_versions() -> list[str]:
    return list(_table()["toolkits"])


def cudnn_versions(cuda: str) -> list[str]:
    return list(_table()["cudnn"][major(cuda)])


def toolkit(cuda: str) -> Source:
    if cuda not in toolkit_versions():
        raise Unbuildable(f"envbuild has no source for CUDA {cuda}.", f"Choose from {', '.join(toolkit_versions())}.")
    return _source(_table()["toolkits"][cuda], cuda)


def cudnn(version: str, cuda: str) -> Source:
    if version in cudnn_versions(cuda):
        return _source(_table()["cudnn"][major(cuda)][version], cuda)
    if numbers(version) >= FIRST_CUDNN_WHEEL and major(cuda) != "10":
        return _source({"wheels": {"cudnn": f"{version}.*"}}, cuda)
    raise Unbuildable(
        f"envbuild has no source for cuDNN {version} on CUDA {cuda}.", f"Choose from {', '.join(cudnn_versions(cuda))}."
    )


def lowest_driver(cuda: str, *, windows: bool) -> str:
    return str(_by_version("drivers", cuda)["windows" if windows else "linux"])


def architecture_range(cuda: str) -> tuple[int, int | None]:
    row = _by_version("architectures", cuda)
    return int(row["oldest"]), int(row["newest"]) if "newest" in row else None


def cudnn_oldest_architecture(version: str) -> int:
    floors = _table()["cudnn_oldest_architecture"]
    return max((int(floor) for since, floor in floors.items() if numbers(version) >= numbers(since)), default=0)


def libraries(cuda: str, cudnn: str) -> list[str]:
    """The file names that a wheel built for this pair loads."""
    return [f"lib{name}" for name in (*_by_version("libraries", cuda), f"cudnn.so.{major(cudnn)}")]


def cudnn_also_loads(version: str) -> list[str]:
    return list(_table()["cudnn_also_loads"].get(version, ()))


def loader_variables(cuda_prefix: str, cudnn_prefix: str) -> dict[str, str]:
    return {name: value.format(cuda=cuda_prefix, cudnn=cudnn_prefix) for name, value in _table()["variables"].items()}


def _table() -> Any:
    return resources.table("cuda")


def _by_version(section: str, cuda: str) -> Any:
    rows = _table()[section]
    return rows.get(minor(cuda)) or rows[major(cuda)]


def _source(row: dict[str, Any], cuda: str) -> Source:
    wheels = (f"nvidia-{name}-cu{major(cuda)}=={version}" for name, version in row.get("wheels", {}).items())
    return Source(tuple(row.get("conda", ())), tuple(wheels))
