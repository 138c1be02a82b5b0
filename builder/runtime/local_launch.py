"""What the two ways of isolating a local trial have in common."""

import os
import secrets
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from builder.runtime.interface import Job
from builder.system import host, resources

LOADER = resources.PROBE / "site" / "sitecustomize.py"


@dataclass(frozen=True, kw_only=True)
class Launch:
    arguments: Sequence[str]
    """The supervisor's arguments."""
    variables: Mapping[str, str]
    """The job's variables, and those that lead the script to its own folders."""
    root: Path | None = None
    """The folder below which the script sees the user's paths, if it works on copies."""


def temporary_folder_name() -> Path:
    """Returns a new path for a trial's TMPDIR. It is short, since the path of a socket in it may have 107 bytes."""
    parent = "/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir()
    return Path(parent).resolve() / f"envbuild-{secrets.token_hex(4)}"


def kernel_cache(job: Job) -> Path:
    """Returns where NVIDIA's driver keeps compiled PTX. Without that, each trial could compile for minutes."""
    variables = {**os.environ, **job.variables}
    folder = Path(variables.get("CUDA_CACHE_PATH") or host.home() / ".nv" / "ComputeCache")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()
