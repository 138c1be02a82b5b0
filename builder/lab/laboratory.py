"""Runs the trials that a search asks for, unless the trial log already has them."""

import queue
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from builder import background
from builder.environment import Environment
from builder.files import fingerprint
from builder.lab import timing
from builder.lab.ahead import Ahead
from builder.lab.candidates import Candidates
from builder.lab.journal import Entry, Journal
from builder.lock.model import Lock
from builder.progress import Progress
from builder.project.program import SHORT_FITS, Program
from builder.runtime.base import Runtime
from builder.runtime.store import remove_tree
from builder.search.lab import BudgetSpent, Purpose, Request
from builder.trial.model import Trial
from builder.trial.runner import Limits, run_trial

LONGER_SECONDS = 300


@dataclass(frozen=True)
class Finished:
    number: int
    entry: Entry
    environment: Environment
    cached: bool
    folder: Path

    @property
    def trial(self) -> Trial:
        return self.entry.trial


class ImageRuntime(Runtime, Protocol):
    def build_ahead(self, lock: Lock, progress: Progress, *, tensorflow: bool) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Setup:
    program: Program
    limits: Limits
    runtime: Runtime
    image_runtime: ImageRuntime | None = None
    """Runs a lock in its own image, where `runtime` only mounts it."""
    gpu: bool = False
    devices: Sequence[str | None] = (None,)
    """One for each trial that may run at a time: a GPU's number, or None for whatever is there."""
    slower: float | None = None
    baseline: Environment | None = None
    max_seconds: float | None = None
    prefetch: bool = True


class Laboratory:
    def __init__(
        self,
        setup: Setup,
        candidates: Candidates,
        journal: Journal,
        progress: Progress,
        on_finished: Callable[[Finished], None],
    ) -> None:
        self.finished: list[Finished] = []
        # Timed trials would disturb each other, on the CPU and the disk if not on a GPU.
        self.width = 1 if setup.slower else len(setup.devices)
        self.has_images = setup.image_runtime is not None
        self.versions, self.known_good = candidates.versions, candidates.known_good
        self.change, self.with_switch = candidates.change, candidates.with_switch
        self._setup = setup
        self._candidates = candidates
        self._journal = journal
        self._progress = progress
        self._on_finished = on_finished
        self._started = time.monotonic()
        self._fetching, self._building = Ahead(), Ahead()

    def is_installed(self, tensorflow: str) -> bool:
        return tensorflow in self._journal.installed

    def expect(self, tensorflow: Sequence[str]) -> None:
        self._fetching.guess = partial(self._fetch, tensorflow[0]) if tensorflow else None

    def expect_image(self, like: Environment, *, tensorflow: bool) -> None:
        if runtime := self._setup.image_runtime:
            self._building.guess = partial(runtime.build_ahead, self._candidates.lock(like), tensorflow=tensorflow)

    def run(self, requests: Sequence[Request]) -> list[Trial]:
        new = [request for request in requests if not self._journal.get(_key(request))]
        if new and (limit := self._setup.max_seconds) and time.monotonic() - self._started > limit:
            raise BudgetSpent(f"the limit of {limit / 60:g} minutes was reached")
        if len(new) == 1:
            self._journal.append(self._measure(new[0], self._setup.devices[0]))
        else:
            self._side_by_side(new)
        self._fetching.guess = None
        return [self._report(request, cached=request not in new) for request in requests]

    def _side_by_side(self, requests: Sequence[Request]) -> None:
        """Each is logged as soon as it ends, so that an interrupt or a fault in one loses none that are done."""
        done: queue.Queue[Future[Entry]] = queue.Queue()
        for request, device in zip(requests, self._setup.devices, strict=False):
            background.start(partial(self._measure, request, device)).add_done_callback(done.put)
        ended = []
        for _ in requests:
            ended.append(done.get())
            if not ended[-1].exception():
                self._journal.append(ended[-1].result())
        for future in ended:
            future.result()

    def _report(self, request: Request, *, cached: bool) -> Trial:
        entry = self._journal.get(_key(request))
        assert entry
        trial = entry.trial.without(self._setup.program.secrets)  # An older log may still hold them.
        entry = replace(entry, trial=timing.judged(trial, entry.baseline_step_time, self._setup.slower))
        folder = self._journal.folder / entry.key
        self.finished.append(Finished(len(self.finished) + 1, entry, request.environment, cached, folder))
        self._on_finished(self.finished[-1])
        return entry.trial

    def _measure(self, request: Request, device: str | None) -> Entry:
        setup, folder = self._setup, self._journal.folder / _key(request)
        remove_tree(folder)
        candidate, baseline_time = partial(self._trial, request, device, folder), None
        timed = setup.slower and request.purpose is Purpose.SCRIPT and request.environment != setup.baseline
        if timed and setup.slower and setup.baseline:
            baseline = partial(self._trial, Request(setup.baseline), device, None)
            trial, baseline_time = timing.in_turns(candidate, baseline, setup.slower)
        else:
            trial = candidate()
        return Entry(
            key=_key(request),
            purpose=request.purpose.value,
            environment=self._candidates.lock(request.environment).environment_json(),
            trial=trial,
            baseline_step_time=baseline_time,
        )

    def _trial(self, request: Request, device: str | None, folder: Path | None) -> Trial:
        setup, purpose = self._setup, request.purpose
        limits = replace(setup.limits, reach=request.reach)
        with self._progress.working(f"Trial {len(self.finished) + 1}: {request.environment}"):
            if purpose is Purpose.IN_IMAGE:
                self._progress.note("The last trial runs in the answer's own image. --no-build skips it.")
                self._building.finish()  # Or the same stages would be built twice, side by side.
            return run_trial(
                (purpose is Purpose.IN_IMAGE and setup.image_runtime) or setup.runtime,
                self._candidates.lock(request.environment),
                SHORT_FITS if purpose is Purpose.BENCHMARK else setup.program,
                replace(limits, train_seconds=LONGER_SECONDS) if purpose is Purpose.LONGER else limits,
                self._progress,
                gpu=setup.gpu and purpose is not Purpose.ON_CPU,
                variables={"CUDA_VISIBLE_DEVICES": device} if device else {},
                folder=folder,
                on_start=self._work_ahead,
            )

    def _work_ahead(self) -> None:
        if self._setup.prefetch and not self._setup.slower:
            self._fetching.start()
            self._building.start()

    def _fetch(self, tensorflow: str, progress: Progress) -> None:
        if environment := self._candidates.known_good(tensorflow):
            self._setup.runtime.prepare(self._candidates.lock(environment), progress)


def _key(request: Request) -> str:
    environment = request.environment
    return fingerprint([environment.axes, dict(environment.variables), request.purpose, request.attempt, request.reach])
