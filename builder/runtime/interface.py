"""What every runtime offers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from builder.model.errors import Fault
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.system import host


@dataclass(frozen=True, kw_only=True)
class Job:
    """One watched run of `python`."""

    arguments: Sequence[str]
    settings: Mapping[str, Any]
    """The budget and the limits, as the probe's supervisor takes them."""
    built_in: str | None = None
    """A script of the probe's to run in place of the user's."""
    directory: Path | None = None
    folders: Sequence[Path] = ()
    """The user's folders. The script sees them, and what it writes there never reaches them."""
    read_only: Sequence[Path] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    gpu: bool = False
    keep_files_in: Path | None = None

    def description(self, *, directory: str, temporary: str, overlays: Sequence[Mapping[str, str]] = ()) -> str:
        places = {"directory": directory, "temporary": temporary, "overlays": overlays}
        return json.dumps({**self.settings, **places, "arguments": self.arguments, "built_in": self.built_in})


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


class Runtime(Protocol):
    name: str

    def prepare(self, lock: Lock, progress: Progress) -> None:
        """Fetches whatever `run` would have to."""

    def run(self, lock: Lock, job: Job, progress: Progress) -> dict[str, Any]:
        """Returns the supervisor's last event: what the run did."""

    def execute(self, lock: Lock, command: Command, progress: Progress) -> int:
        """Returns the command's own exit code, if it returns at all."""


class Listener:
    """Reads the supervisor's two streams."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._unread = b""
        self._last_output = b""
        self._end: dict[str, Any] | None = None
        progress.started()

    def output(self, data: bytes) -> None:
        self._last_output = (self._last_output + data[-600:])[-600:]
        self._progress.output(data)

    def events(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for event in map(json.loads, lines):
            if event["event"] == "end":
                self._end = event
            elif event["steps"]:
                self._progress.detail(f"{event['steps']} steps")

    def result(self) -> dict[str, Any]:
        if self._end is None:
            said = self._last_output.decode(errors="replace").strip()
            raise Fault(
                f"The trial was ended from outside before it could report. Its last output: {said or 'none'}",
                "Check that the engine is up and that memory and disk are not full, then run the same command again.",
            )
        return self._end


def with_paths_replaced(facts: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """For a run in a copy under `prefix`, whose paths are reported as the user's own."""
    return dict(json.loads(json.dumps(facts).replace(json.dumps(prefix)[1:-1], "")))


def device_variables(*, gpu: bool) -> dict[str, str]:
    if not gpu:
        return {"CUDA_VISIBLE_DEVICES": "-1", "DML_VISIBLE_DEVICES": "-1"}
    # cuDNN 8 asks for the unversioned libcuda.so, which WSL2's loader cache does not list.
    return {"LD_LIBRARY_PATH": host.WSL_LIBRARIES} if host.is_wsl() else {}
