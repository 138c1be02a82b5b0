"""The conditions that all trials of a bisect or a migration share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from builder.model.environment import Environment
from builder.model.gpu import Gpu
from builder.model.options import Limits
from builder.project.program import Program
from builder.runtime.interface import Runtime
from builder.runtime.local.installation import Installation


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What is the same for every trial of one bisect or migration."""

    program: Program
    limits: Limits
    runtime: Runtime
    image_runtime: Runtime | None = None
    """The runtime that runs a lock in its own image, if `runtime` only mounts the store."""
    installation: Installation | None = None
    """The user's own installation of the origin, if trials can run in it."""
    gpu: Gpu | None = None
    devices: Sequence[str | None] = (None,)
    """One device for each trial that may run at a time: a GPU's number or UUID, or None for whatever is there."""
    may_share_the_cpu: bool = False
    """Whether repeats may run side by side beyond that, where cores and memory allow."""
    memory: str | None = None
    """The memory limit that the runtime has been given."""
    slower: float | None = None
    """A trial fails if its steps are this many times slower than those of `baseline`."""
    baseline: Environment | None = None
    """The environment of --good."""
    base_image: str | None = None
    """The id of the image that Docker trials start from."""
    prefetch: bool = True
    patched_program: Callable[[Mapping[Path, bytes]], Program] | None = None
    """For a migration, a function that returns the program with these new contents of files."""
    known_errors: Sequence[str] = ()
    """Patterns for the errors that a migration's rewrites mend."""
