"""A combination: the Python, CUDA and cuDNN that a TensorFlow minor is known to work with."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class EvidenceLevel(str, Enum):
    """The reason for believing that a combination works."""

    TESTED_TABLE = "tested-table"
    VERIFIED = "verified"
    TRAINED = "trained"
    UNVERIFIED = "unverified"


class BuiltFor(NamedTuple):
    """The CUDA and the lowest cuDNN that a wheel was compiled against."""

    cuda: str
    cudnn: str


@dataclass(frozen=True)
class Combination:
    minor: str
    python: str
    cuda: str
    cudnn: str
    built_for: BuiltFor
    evidence: EvidenceLevel
    native: tuple[int, ...] = ()
    """The architectures that the wheel has native code for. It is empty where they are not known."""
    partly: int | None = None
    """The architecture for which only some kernels are native."""
    ptx: int | None = None
    """The architecture of the wheel's PTX, which the driver can compile for that card and for later ones."""
    constraints: tuple[str, ...] = ()
    """Limits for TensorFlow's companions, where the release's date is not enough."""
