"""What all the trials of one search have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

from builder.model.environment import Environment
from builder.model.gpu import Gpu
from builder.model.options import Limits
from builder.project.program import Program
from builder.runtime.interface import Runtime


@dataclass(frozen=True, kw_only=True)
class Conditions:
    program: Program
    limits: Limits
    runtime: Runtime
    image_runtime: Runtime | None = None
    """It runs a lock in its own image, where `runtime` only mounts the store."""
    gpu: Gpu | None = None
    devices: Sequence[str | None] = (None,)
    """There is one for each trial that may run at a time: a GPU's number or UUID, or None for whatever is there."""
    memory: str | None = None
    """The memory limit that the runtime has been given."""
    slower: float | None = None
    """A trial fails if its steps are this many times slower than those of `baseline`."""
    baseline: Environment | None = None
    """The environment of --good."""
    base_image: str | None = None
    """The id of the image that Docker trials start from."""
    max_minutes: float | None = None
    prefetch: bool = True
