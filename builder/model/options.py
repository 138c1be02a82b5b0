"""What the user asks of a command, in the groups in which commands take it."""

from dataclasses import dataclass, field
from pathlib import Path

from builder.model.pins import Pins

AUTO = "auto"
"""The value of --gpu and --runtime with which envbuild looks at the machine and chooses."""
DEFAULT_RESULTS = ".envbuild"


@dataclass(frozen=True, kw_only=True)
class ProjectOptions:
    """Which code to run, with which inputs, and where its requirements are."""

    words: tuple[str, ...] = ()
    """The script and its arguments, or with `module` only the arguments."""
    module: str | None = None
    variables: tuple[str, ...] = ()
    """Each is NAME=VALUE, or only a NAME whose value is taken from envbuild's own environment."""
    mounts: tuple[Path, ...] = ()
    requirements: Path | None = None
    ignores_requirements: bool = False
    """The project's files of requirements are not read, so the code's imports alone say what it needs."""
    check: str | None = None
    """The user's own test, as a shell command."""


@dataclass(frozen=True, kw_only=True)
class GpuOptions:
    """Which GPU an environment is for."""

    card: str = AUTO
    driver: str | None = None
    combinations: Path | None = None
    """A file of the user's own known-good combinations."""
    on_cluster: bool = False
    """The card is in the nodes of a Ray cluster, and not in this machine."""

    @property
    def is_automatic(self) -> bool:
        return self.card.lower() == AUTO


@dataclass(frozen=True, kw_only=True)
class EnvironmentOptions:
    """Which environment to use, where it is not simply the one that the project describes."""

    pins: Pins = field(default_factory=Pins)
    gpu: GpuOptions = field(default_factory=GpuOptions)
    lock: Path | None = None
    locked: bool = False
    """Use the project's lock, and fail if it no longer matches the requirements."""
    upgrade: bool = False
    """Resolve afresh, and keep nothing of an earlier lock."""
    image: str | None = None
    """A finished image, whose lock is inside it."""
    base_image: str | None = None


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions:
    """Where an environment is run."""

    runtime: str = AUTO
    memory: str | None = None
