"""Running one trial."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from builder.errors import Fault, Unbuildable
from builder.files import write_atomically
from builder.lock.model import Lock
from builder.progress import Progress
from builder.project.program import Program
from builder.redaction import without_values
from builder.runtime.base import Job, Runtime
from builder.trial.judge import judge
from builder.trial.model import Outcome, Trial

DEFAULT_STEPS = 200
AT_LEAST_SECONDS = 20
AT_MOST_SECONDS = 120
DEFAULT_STALL_SECONDS = 20
DEFAULT_TIMEOUT = 3600
LOG_BYTES = 2**19
"""This much of a log's start is kept, and as much of its end."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_steps: int | None = None
    full: bool = False
    stall_timeout: float = DEFAULT_STALL_SECONDS
    timeout: float | None = None
    reach: int = 0
    """Train at least this many steps, however long they take."""
    train_seconds: float = AT_LEAST_SECONDS

    def settings(self) -> dict[str, Any]:
        exact = self.max_steps is not None
        budget = {
            "steps": max(self.max_steps or DEFAULT_STEPS, self.reach),
            "at_least_seconds": 0 if exact else self.train_seconds,
            "at_most_seconds": None if exact or self.reach else max(AT_MOST_SECONDS, self.train_seconds),
        }
        return {
            "budget": None if self.full else budget,
            "idle_seconds": self.stall_timeout,
            "timeout": self.timeout or (None if self.full else DEFAULT_TIMEOUT),
        }


class Log(Progress):
    """Keeps the start and the end of a script's output, and passes the rest of the progress on."""

    def __init__(self, progress: Progress, on_start: Callable[[], None] = lambda: None) -> None:
        self._on_start = on_start
        self._progress = progress
        self._start = bytearray()
        self._end = bytearray()
        self._size = 0

    def note(self, text: str) -> None:
        self._progress.note(text)

    @contextmanager
    def working(self, text: str) -> Iterator[None]:
        with self._progress.working(text):
            yield

    def detail(self, text: str) -> None:
        self._progress.detail(text)

    def download(self, what: str, size: int) -> None:
        self._progress.download(what, size)

    def started(self) -> None:
        self._on_start()

    def output(self, data: bytes) -> None:
        self._progress.output(data)
        self._size += len(data)
        room = LOG_BYTES - len(self._start)
        self._start += data[:room]
        self._end += data[room:]
        del self._end[:-LOG_BYTES]

    def text(self) -> str:
        left_out = self._size - len(self._start) - len(self._end)
        gap = f"\n[{left_out} bytes left out]\n".encode() if left_out else b""
        return (self._start + gap + self._end).decode(errors="replace")


def run_trial(
    runtime: Runtime,
    lock: Lock,
    program: Program,
    limits: Limits,
    progress: Progress,
    *,
    gpu: bool,
    variables: Mapping[str, str] = {},
    folder: Path | None = None,
    on_start: Callable[[], None] = lambda: None,
) -> Trial:
    """`folder` gets the log and the files that the script wrote. `on_start` is called once all is installed."""
    log = Log(progress, on_start)
    job = Job(
        arguments=program.arguments,
        built_in=program.built_in,
        directory=program.directory,
        folders=program.folders,
        read_only=program.read_only,
        variables={**program.all_variables, **variables},
        # Kernels that are compiled from PTX can take half an hour before the first step.
        settings={**limits.settings(), "needs_gpu": gpu, "start_factor": 4 if gpu else 1},
        gpu=gpu,
        keep_files_in=folder and folder / "files",
    )
    try:
        facts = runtime.run(lock, job, log)
    except Unbuildable as error:
        return Trial(outcome=Outcome.UNBUILDABLE, message=error.message)
    except Fault as fault:
        raise Fault(without_values(fault.message, program.secrets), fault.hint) from None
    trial = judge(facts, log.text(), locate=program.locate, environment=lock.environment)
    if folder:
        write_atomically(folder / "output.log", without_values(log.text(), program.secrets))
    return trial.without(program.secrets)
