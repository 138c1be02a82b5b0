"""What every runtime offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from builder.isolation.privacy import Privacy
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.runtime.facts import Facts
from builder.runtime.output_log import OutputLog
from builder.runtime.watch_settings import WatchSettings


@dataclass(frozen=True, kw_only=True)
class Job:
    """One watched run of `python`."""

    arguments: Sequence[str]
    settings: WatchSettings
    built_in: str | None = None
    """A script of the probe's to run in place of the user's."""
    directory: Path | None = None
    folders: Sequence[Path] = ()
    """The user's folders, the project first. The script sees them, and what it writes there never reaches them."""
    further_paths: Sequence[Path] = ()
    """Files and folders that the code names, as it spells them. The script sees those too, and cannot change them."""
    mounts: Sequence[Path] = ()
    """The folders that --mount named, resolved."""
    read_only: Sequence[Path] = ()
    patched: Mapping[Path, Path] = field(default_factory=dict)
    """Files of the user's, each with the file of ours that the script sees in its place."""
    variables: Mapping[str, str] = field(default_factory=dict)
    gpu: bool = False
    keep_files_in: Path | None = None
    """Where to save the files that the script writes in the project."""

    @property
    def privacy(self) -> Privacy:
        """It tells what a container must not get."""
        assert self.directory
        return Privacy(self.directory, self.mounts)

    @property
    def project_key(self) -> str:
        """It names the store's entries that this project's trials write, and that no other run may use."""
        return fingerprint(str(self.directory))


@dataclass(frozen=True, kw_only=True)
class Command:
    """Real work: nothing is watched and the folders are writable."""

    words: Sequence[str]
    directory: Path
    folders: Sequence[Path]
    read_only: Sequence[Path]
    variables: Mapping[str, str]
    gpu: bool
    ports: Sequence[int] = ()
    further_paths: Sequence[Path] = ()


class JobRunner(Protocol):
    def run(self, lock: Lock, job: Job, log: OutputLog) -> Facts:
        """Runs the job under the probe's supervisor, and returns what that saw."""

    def repair(self, lock: Lock, *, within: float) -> bool:
        """Checks the lock's installed files by their hashes. Tells whether any were damaged in the last seconds."""


class Runtime(JobRunner, Protocol):
    name: str

    def prepare(self, lock: Lock) -> None:
        """Fetches whatever `run` would have to."""

    def execute(self, lock: Lock, command: Command) -> int:
        """Returns the command's own exit code, if it returns at all."""
