"""The lab of a bisect or a migration."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

from builder.lab import comparison, old_logs, side_by_side
from builder.lab.candidates import Candidates
from builder.lab.conditions import Conditions
from builder.lab.finished_trial import FinishedTrial, added_folders, output_in
from builder.lab.forecasts import Forecaster
from builder.lab.prefetch import EarlyImage, Prefetcher
from builder.lab.stand_ins import StandIns
from builder.lab.trial_inputs import InputsCheck, Recording
from builder.lab.trial_log import OUTDATED, Replay, TrialLog, trial_key
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.model.trial import LoggedTrial, Purpose, StandIn, Trial
from builder.project.program import SHORT_FITS
from builder.runtime.devices import for_the_driver
from builder.runtime.interface import Comparison
from builder.runtime.local.installation import Installation
from builder.runtime.local.runtime import LocalRuntime
from builder.search.evidence import SCRIPT_PURPOSES
from builder.search.lab import Budget, Need, Observation, PatchedCode, Request
from builder.system import progress, threads
from builder.trial.runner import TrialPlan, run_trial

LONGER_SECONDS = 300
"""A script that passed its first, short trial trains for this long in the second."""
_STAND_IN_FOR = {Purpose.ON_CPU: StandIn.WITHOUT_CUDA, Purpose.CPU_BUILD: StandIn.CPU_BUILD}
"""The purposes that are about a stand-in, whether or not it saves a download."""


class RealLab:
    """Runs the trials that are asked for, unless the trial log has them already.

    It implements `Lab` of search/lab.py and `MigrationLab` of migration/attempts.py, which describe the public methods.
    """

    def __init__(
        self,
        conditions: Conditions,
        budget: Budget,
        candidates: Candidates,
        forecaster: Forecaster,
        log: TrialLog,
        on_finished: Callable[[FinishedTrial], None],
        on_training: Callable[[Lock], None] = lambda lock: None,
    ) -> None:
        """`on_training` is called with each environment that the search hands over before its end."""
        self.budget = budget
        self.forecaster = forecaster
        self.finished: list[FinishedTrial] = []
        self.good_runs: list[Trial] = []
        """The runs that patched code is compared with, each with other seeds."""
        # Timed trials would disturb each other, on the CPU and the disk if not on a GPU.
        self.width = 1 if conditions.slower else len(conditions.devices)
        self.has_images = conditions.image_runtime is not None
        self.versions = candidates.versions
        self.known_good = candidates.known_good
        self.change = candidates.change
        self.years_back = candidates.years_back
        self.with_switch = candidates.with_switch
        self.forecasts = forecaster.forecasts
        self.forecast_between = forecaster.forecast_between
        self.moved_names = forecaster.moved_names
        self._conditions = conditions
        self._candidates = candidates
        self._log = log
        self._on_finished = on_finished
        self._on_training = on_training
        self._stand_ins = StandIns(candidates, log.installed)
        self._prefetcher = Prefetcher(lambda lock: conditions.runtime.prepare(lock))
        self._early_image = EarlyImage(lambda lock: (conditions.image_runtime or conditions.runtime).prepare(lock))
        self._may_prefetch = conditions.prefetch and not conditions.slower
        self._so_far: list[tuple[Environment, LoggedTrial]] = []
        self._may_share_the_cpu = conditions.may_share_the_cpu and not conditions.slower
        self._inputs = InputsCheck(conditions)
        self._replay = Replay(log, self._inputs)
        self._running_baseline = threading.Lock()
        self._good: Request | None = None

    def run(self, requests: Sequence[Request]) -> list[Trial]:
        new = [request for request in requests if not self._is_logged(request)]
        self.budget.spend(len(requests), takes_time=bool(new))
        if len(new) == 1:
            self._replay.add(self._measure(new[0], self._conditions.devices[0]))
        else:
            self._run_side_by_side(new)
        trials = [self._finish(request, self._log.trials[trial_key(request)]) for request in requests]
        self._prefetcher.after_the_trials(have_passed=all(trial.passed for trial in trials))
        return trials

    def room_for(self, environment: Environment) -> int:
        if not self._may_share_the_cpu:
            return self.width
        return side_by_side.room_for(environment, self._so_far, self._conditions.runtime.capacity())

    def close(self) -> None:
        self._prefetcher.close()
        self._early_image.close()

    def confirm_the_log(self, first: Request) -> None:
        if self._replay.needs_confirming() and not self.budget.is_out_of_time:
            whose = "the good" if first.patch else "your own"
            progress.note(f"The log cannot vouch for its trials, so {whose} environment runs again first.")
            self._replay.confirm(trial_key(first), partial(self._measure, first, self._conditions.devices[0]))

    def inherited(self) -> list[Observation]:
        own = Request(self._candidates.origin)
        self.confirm_the_log(own)
        requests = old_logs.first_release_requests(self._log, self._candidates)
        requests = {key: request for key, request in requests.items() if self._replay.find(key)}
        if requests and trial_key(own) not in requests and self._replay.find(trial_key(own)):
            requests = {trial_key(own): own, **requests}  # It has run again, and still comes first.
        self.budget.used += len(requests)
        return [
            Observation(request.environment, request.purpose, self._finish(request, self._log.trials[key]))
            for key, request in requests.items()
        ]

    def compare_with(self, good: Request, trial: Trial) -> None:
        self._good = good
        self.good_runs = [trial]

    def output_of(self, request: Request) -> str:
        return output_in(self._log.folder / trial_key(request))

    def keep(self, environment: Environment) -> None:
        self._on_training(self._candidates.lock(environment))

    def is_installed(self, release: str) -> bool:
        return release in self._log.installed

    def expect(self, releases: Mapping[str, StandIn], need: Need) -> None:
        if self._may_prefetch:
            self._prefetcher.expect([partial(self._lock_to_prefetch, *each) for each in releases.items()], need)

    def expect_as_the_answer(self, environment: Environment) -> None:
        if self._may_prefetch and self.has_images and not self.finished[-1].cached:
            self._early_image.start(self._candidates.lock(environment))

    def _is_logged(self, request: Request) -> bool:
        """Tells whether the log has the trial, with no shortcut that the request forbids."""
        logged = self._replay.find(trial_key(request))
        if not logged or (logged.trial.is_early_stall and not request.known_stall):
            return False
        return logged.trial.stand_in <= _STAND_IN_FOR.get(request.purpose, request.stand_in)

    def _run_side_by_side(self, requests: Sequence[Request]) -> None:
        """Logs each trial as soon as it ends, so that an interrupt or a fault in one loses none that are done."""
        share_the_cpu = len(requests) > self.width
        earlier = [logged.trial for _, logged in self._so_far]
        running = {}
        for request, device in zip(requests, cycle(self._conditions.devices)):
            running[threads.in_background(partial(self._measure, request, device))] = request
        errors = []
        to_run_alone = []
        while running:
            ended = threads.wait_for_any(running).pop()
            request = running.pop(ended)
            if error := ended.exception():
                errors.append(error)
            elif share_the_cpu and not side_by_side.is_believable(ended.result().trial, earlier):
                to_run_alone.append(request)
            else:
                self._replay.add(ended.result())
        if errors:
            raise errors[0]
        for request in to_run_alone:
            self._may_share_the_cpu = False
            progress.note("A repeat failed in a new way beside other runs, so it runs again alone.")
            self._replay.add(self._measure(request, self._conditions.devices[0]))

    def _finish(self, request: Request, logged: LoggedTrial) -> Trial:
        """Judges a trial of the log, and shows it to the user."""
        folder = self._log.folder / logged.key
        trial = old_logs.as_judged_today(logged, self._conditions.program, folder)
        trial = comparison.judged_by_speed(trial, logged.baseline_step_time, self._conditions.slower)
        if request.patch:
            trial = self._judged_as_patched(trial, request, request.patch)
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
            folder=folder,
            is_patched=bool(request.patch and request.patch.contents),
            lines=request.lines,
        )
        self.finished.append(finished)
        self._so_far.append((request.environment, logged))
        self._on_finished(finished)
        return trial

    def _judged_as_patched(self, trial: Trial, request: Request, patch: PatchedCode) -> Trial:
        """Compares a pass with the good runs, and maps the trial's lines back to the user's own files."""

        def with_other_seeds(base: Request, number: int) -> Trial:
            return self._extra_run(replace(base, attempt=number, reach=request.reach), self._conditions.devices[0])

        if trial.passed and self._good:
            run_good = partial(with_other_seeds, self._good)
            trial = comparison.judged_against_seeded_runs(
                trial, self.good_runs, run_good, partial(with_other_seeds, request)
            )
        return replace(
            trial,
            location=patch.original_location(trial.location) if trial.location else None,
            own_lines=tuple(map(patch.original_location, trial.own_lines)),
        )

    def _measure(self, request: Request, device: str | None) -> LoggedTrial:
        """Runs a trial and returns its log entry.

        In a bisect with --good, it also makes the runs to compare it with.
        """
        key = trial_key(request)
        recording = Recording()
        stand_in, lock = self._lock_for(request)
        run_candidate = partial(self._run_once, request, lock, device, self._log.folder / key, recording)
        slower = self._conditions.slower
        baseline = self._conditions.baseline
        baseline_step_time = None
        if not baseline or request.patch or request.environment == baseline or request.purpose not in SCRIPT_PURPOSES:
            trial = run_candidate()
        elif not slower:
            good = Request(baseline, Purpose.BASELINE, stand_in=request.stand_in)
            run_good = partial(self._baseline_run, good, device)
            trial = comparison.compared(run_candidate(), run_good, run_candidate)
        elif request.purpose is Purpose.SCRIPT:
            run_baseline = partial(
                self._run_once, Request(baseline), self._candidates.lock(baseline), device, None, recording
            )
            trial, baseline_step_time = comparison.timed_alternately(run_candidate, run_baseline, slower)
        else:
            trial = run_candidate()
        return LoggedTrial(
            key=key,
            purpose=request.purpose,
            environment=self._as_shown(request, stand_in, lock),
            trial=replace(trial, stand_in=stand_in),
            baseline_step_time=baseline_step_time,
            # Nothing records the state of the user's installation, so its trials are never replayed.
            basis=OUTDATED if self._installation_for(request) else self._inputs.record(trial, recording),
        )

    def _installation_for(self, request: Request) -> Installation | None:
        return self._conditions.installation if request.environment.is_the_users_installation else None

    def _lock_for(self, request: Request) -> tuple[StandIn, Lock]:
        """Returns the lock that the trial runs, and what that leaves out of the request's environment."""
        if installation := self._installation_for(request):
            return StandIn.NONE, installation.lock
        stand_in = _STAND_IN_FOR.get(request.purpose)
        if stand_in and (lock := self._candidates.stand_in(request.environment, stand_in)):
            return stand_in, lock
        return self._stand_ins.choose(request.environment, request.stand_in)

    def _as_shown(self, request: Request, stand_in: StandIn, lock: Lock) -> Environment:
        """Returns the environment that ran, in which the framework keeps its usual name."""
        return replace(request.environment, cuda=None, cudnn=None) if stand_in else lock.full_environment

    def _baseline_run(self, request: Request, device: str | None, number: int) -> Trial:
        with self._running_baseline:
            return self._extra_run(replace(request, attempt=number), device)

    def _extra_run(self, request: Request, device: str | None) -> Trial:
        """Returns a run that a comparison needs. It is logged and shared, and does not count as a trial."""
        if not self._replay.find(trial_key(request)):
            self._replay.add(self._measure(request, device))
        return self._log.trials[trial_key(request)].trial

    def _run_once(
        self, request: Request, lock: Lock, device: str | None, folder: Path | None, recording: Recording
    ) -> Trial:
        installation = self._installation_for(request)
        runtime = LocalRuntime(installation) if installation else self._conditions.runtime
        has_other_seeds = bool(request.patch and request.attempt)
        title = "Another seed, to compare the loss" if has_other_seeds else f"Trial {len(self.finished) + 1}"
        with progress.working(f"{title}: {request.environment}", slow=has_other_seeds):
            if request.purpose is Purpose.IN_IMAGE and self._conditions.image_runtime:
                runtime = self._conditions.image_runtime
                progress.note("The last trial runs in the answer's own image. --no-build skips it.")
                self._early_image.before_the_build_of(lock)
            plan = self._plan(request, lock, device, folder)
            self._prefetcher.before_an_install(None if self._stand_ins.has_the_wheel_of(lock) else lock)
            self._stand_ins.add(lock)
            return run_trial(
                runtime,
                plan,
                on_start=self._prefetcher.while_it_runs,
                on_rest=self._prefetcher.while_it_rests,
                on_consulted=recording.consulted.extend,
                on_unrecorded=recording.mark_incomplete,
            )

    def _plan(self, request: Request, lock: Lock, device: str | None, folder: Path | None) -> TrialPlan:
        conditions = self._conditions
        limits = replace(conditions.limits, reach=request.reach)
        if request.purpose is Purpose.LONGER:
            limits = replace(limits, train_seconds=LONGER_SECONDS)
        program = conditions.program
        if request.purpose is Purpose.BENCHMARK:
            program = replace(SHORT_FITS, variables=for_the_driver(program.variables))
        elif request.patch and conditions.patched_program:
            program = conditions.patched_program(request.patch.contents)
        return TrialPlan(
            lock=lock,
            program=program,
            limits=limits,
            gpu=bool(conditions.gpu and lock.target) and request.purpose is not Purpose.ON_CPU,
            stands_in_for=replace(request.environment, cuda=lock.environment.cuda, cudnn=lock.environment.cudnn),
            device=device,
            folder=folder,
            added_folders=() if request.purpose is Purpose.BENCHMARK else added_folders(self.finished),
            comparison=Comparison(seed_shift=request.attempt) if request.patch else None,
            known_stall=request.known_stall,
            is_compared=conditions.baseline is not None,
            known_errors=conditions.known_errors,
        )

    def _lock_to_prefetch(self, release: str, stand_in: StandIn) -> Lock | None:
        """Returns the release's known-good lock, if its wheel is new to the search. CUDA is never fetched ahead."""
        environment = self._candidates.known_good(release)
        if not environment:
            return None
        _, lock = self._stand_ins.choose(environment, max(stand_in, StandIn.WITHOUT_CUDA))
        return None if self._stand_ins.has_the_wheel_of(lock) else lock
