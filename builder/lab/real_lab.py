"""The search's Lab in the real world. It runs the trials that are asked for, unless the trial log has them already."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from builder.lab import comparison
from builder.lab.candidates import Candidates
from builder.lab.comparison import compared
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import FinishedTrial, added_folders, output_in
from builder.lab.forecasts import Readings
from builder.lab.prefetch import Prefetcher
from builder.lab.replay import Replay
from builder.lab.trial_inputs import Recording, Staleness
from builder.lab.trial_log import TrialLog, trial_key
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.model.trial import LoggedTrial, Purpose, Trial
from builder.project.program import SHORT_FITS
from builder.runtime.gpu import for_the_driver
from builder.search.evidence import OF_THE_SCRIPT
from builder.search.lab import BudgetSpent, Observation, Request, Why
from builder.search.reasons import TimeLimit
from builder.system import progress, threads
from builder.trial.outcome import no_training
from builder.trial.runner import TrialPlan, run_trial

LONGER_SECONDS = 300
"""A script that passed its first, short trial trains for this long in the second."""


class RealLab:
    """search/lab.py describes the public methods."""

    def __init__(
        self,
        conditions: Conditions,
        candidates: Candidates,
        readings: Readings,
        log: TrialLog,
        on_finished: Callable[[FinishedTrial], None],
        on_training: Callable[[Lock], None] = lambda lock: None,
    ) -> None:
        """`on_training` is called with each environment that the search hands over before its end."""
        self.finished: list[FinishedTrial] = []
        # Timed trials would disturb each other, on the CPU and the disk if not on a GPU.
        self.width = 1 if conditions.slower else len(conditions.devices)
        self.has_images = conditions.image_runtime is not None
        self.versions = candidates.versions
        self.known_good = candidates.known_good
        self.change = candidates.change
        self.years_back = candidates.years_back
        self.with_switch = candidates.with_switch
        self.forecasts = readings.forecasts
        self.forecast_between = readings.forecast_between
        self._conditions = conditions
        self._candidates = candidates
        self._log = log
        self._on_finished = on_finished
        self._on_training = on_training
        self._started = time.perf_counter()
        self._downloads = Prefetcher()
        self._staleness = Staleness(conditions)
        self._replay = Replay(log, self._staleness)
        self._running_baseline = threading.Lock()

    def inherited(self) -> list[Observation]:
        self._confirm_the_log()
        own = Request(self._candidates.origin)
        requests = {}
        for key, logged in self._log.trials.items():
            environment = None if logged.basis else self._candidates.recovered(logged.environment)
            if environment and self._replay.find(key):
                requests[key] = Request(environment, logged.purpose, why=Why.INHERITED)
        if requests and trial_key(own) not in requests and self._replay.find(trial_key(own)):
            requests = {trial_key(own): own, **requests}  # It has run again, and still comes first.
        return [
            Observation(request.environment, request.purpose, self._finish(request, self._log.trials[key]))
            for key, request in requests.items()
        ]

    def keep(self, environment: Environment) -> None:
        self._on_training(self._candidates.lock(environment))

    def is_installed(self, tensorflow: str) -> bool:
        return tensorflow in self._log.installed

    def expect(self, tensorflow: Sequence[str], *, surely: bool = False) -> None:
        self._downloads.guess = partial(self._install, tensorflow[0]) if tensorflow else None
        self._downloads.is_sure = surely

    def run(self, requests: Sequence[Request]) -> list[Trial]:
        new = [request for request in requests if not self._replay.find(trial_key(request))]
        if new and (limit := self._spent_time_limit()):
            raise BudgetSpent(limit)
        if len(new) == 1:
            self._replay.add(self._measure(new[0], self._conditions.devices[0]))
        else:
            self._run_side_by_side(new)
        self._downloads.guess = None
        return [self._finish(request, self._log.trials[trial_key(request)]) for request in requests]

    def _confirm_the_log(self) -> None:
        if self._replay.needs_confirming() and not self._spent_time_limit():
            progress.note("The log cannot vouch for its trials, so your own environment runs again first.")
            own = Request(self._candidates.origin)
            self._replay.confirm(trial_key(own), partial(self._measure, own, self._conditions.devices[0]))

    def _spent_time_limit(self) -> TimeLimit | None:
        minutes = self._conditions.max_minutes
        if minutes and time.perf_counter() - self._started > minutes * 60:
            return TimeLimit(minutes)
        return None

    def _run_side_by_side(self, requests: Sequence[Request]) -> None:
        """Logs each trial as soon as it ends, so that an interrupt or a fault in one loses none that are done."""
        running = set()
        for request, device in zip(requests, self._conditions.devices, strict=False):
            running.add(threads.in_background(partial(self._measure, request, device)))
        errors = []
        while running:
            ended = threads.wait_for_any(running).pop()
            running.remove(ended)
            if error := ended.exception():
                errors.append(error)
            else:
                self._replay.add(ended.result())
        if errors:
            raise errors[0]

    def _finish(self, request: Request, logged: LoggedTrial) -> Trial:
        """Judges a trial of the log, and shows it to the user."""
        trial = logged.trial
        if not logged.basis and self._took_no_step(logged):
            trial = no_training(output_in(self._log.folder / logged.key))
        trial = comparison.judged(trial, logged.baseline_step_time, self._conditions.slower)
        finished = FinishedTrial(
            number=len(self.finished) + 1,
            purpose=logged.purpose,
            why=request.why,
            edited=request.edited,
            environment=request.environment,
            full_environment=logged.environment,
            trial=trial,
            cached=not self._replay.is_new(logged),
            is_unconfirmed=self._replay.is_unconfirmed(logged),
            folder=self._log.folder / logged.key,
        )
        self.finished.append(finished)
        self._on_finished(finished)
        return trial

    def _took_no_step(self, logged: LoggedTrial) -> bool:
        """The first release logged such a run as a pass."""
        must_train = self._conditions.program.code.training.present and logged.purpose is not Purpose.BENCHMARK
        return must_train and logged.trial.passed and not logged.trial.steps

    def _measure(self, request: Request, device: str | None) -> LoggedTrial:
        """Runs the trial, and with --good whatever it takes to compare it with that environment."""
        key = trial_key(request)
        recording = Recording()
        run_candidate = partial(self._run_once, request, device, self._log.folder / key, recording)
        slower = self._conditions.slower
        baseline = self._conditions.baseline
        baseline_step_time = None
        if not baseline or request.environment == baseline or request.purpose not in OF_THE_SCRIPT:
            trial = run_candidate()
        elif not slower:
            trial = compared(run_candidate(), partial(self._baseline_run, baseline, device), run_candidate)
        elif request.purpose is Purpose.SCRIPT:
            run_baseline = partial(self._run_once, Request(baseline), device, None, recording)
            trial, baseline_step_time = comparison.in_turns(run_candidate, run_baseline, slower)
        else:
            trial = run_candidate()
        return LoggedTrial(
            key=key,
            purpose=request.purpose,
            environment=self._candidates.lock(request.environment).full_environment,
            trial=trial,
            baseline_step_time=baseline_step_time,
            basis=self._staleness.basis_of(trial, recording),
        )

    def _baseline_run(self, baseline: Environment, device: str | None, number: int) -> Trial:
        """These runs are logged, and all trials share them. They do not count as trials of the search."""
        request = Request(baseline, Purpose.BASELINE, attempt=number)
        with self._running_baseline:
            if not self._replay.find(trial_key(request)):
                self._replay.add(self._measure(request, device))
        return self._log.trials[trial_key(request)].trial

    def _run_once(self, request: Request, device: str | None, folder: Path | None, recording: Recording) -> Trial:
        runtime = self._conditions.runtime
        with progress.working(f"Trial {len(self.finished) + 1}: {request.environment}"):
            if request.purpose is Purpose.IN_IMAGE and self._conditions.image_runtime:
                runtime = self._conditions.image_runtime
                progress.note("The last trial runs in the answer's own image. --no-build skips it.")
            plan = self._plan(request, device, folder)
            if self._downloads.is_sure:  # A mere guess waits, so that it takes no bandwidth from this trial's install.
                self._prefetch()
            return run_trial(
                runtime,
                plan,
                on_start=self._prefetch,
                on_consulted=recording.consulted.extend,
                on_unrecorded=recording.mark_incomplete,
            )

    def _plan(self, request: Request, device: str | None, folder: Path | None) -> TrialPlan:
        conditions = self._conditions
        limits = replace(conditions.limits, reach=request.reach)
        if request.purpose is Purpose.LONGER:
            limits = replace(limits, train_seconds=LONGER_SECONDS)
        program = conditions.program
        if request.purpose is Purpose.BENCHMARK:
            program = replace(SHORT_FITS, variables=for_the_driver(program.variables))
        return TrialPlan(
            lock=self._candidates.lock(request.environment),
            program=program,
            limits=limits,
            gpu=conditions.gpu is not None and request.purpose is not Purpose.ON_CPU,
            device=device,
            folder=folder,
            is_compared=conditions.baseline is not None,
            added_folders=() if request.purpose is Purpose.BENCHMARK else added_folders(self.finished),
        )

    def _prefetch(self) -> None:
        if self._conditions.prefetch and not self._conditions.slower:
            self._downloads.start()

    def _install(self, tensorflow: str) -> None:
        if environment := self._candidates.known_good(tensorflow):
            self._conditions.runtime.prepare(self._candidates.lock(environment))
