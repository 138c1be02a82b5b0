"""What every report says: the answer first, then the smallest change that works, then the evidence."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from builder import resources
from builder.catalog.releases import LAST_WITH_WINDOWS_GPU
from builder.environment import PLATFORM_AXES, Environment
from builder.lab.laboratory import Finished
from builder.lock.model import Lock
from builder.search.verdict import Culprit, Kind, Verdict
from builder.trial.model import Trial
from builder.trial.signature import signature
from builder.versions import numbers
from builder.wording import some_of

PURPOSES = {"longer": "trained longer", "image": "in the image", "cpu": "on the CPU", "benchmark": "built-in fits"}


@dataclass(frozen=True, kw_only=True)
class Answer:
    verdict: Verdict
    origin: Environment
    recommended: Lock | None
    trials: Sequence[Finished]
    command: str
    """The bisect, as the user typed it."""
    exec_command: str
    runtime: str
    gpu: str | None
    native_windows: bool = False

    @property
    def headline(self) -> str:
        verdict = self.verdict
        if verdict.kind is Kind.FIXED and self.native_windows and not verdict.culprits:
            return "This trains in Linux with a changed setting."
        if verdict.kind is Kind.FIXED:
            return " ".join(map(_blame, verdict.culprits)) or "A setting mends it."
        place = f"at {verdict.location}" if verdict.location else "in the script"
        return {
            Kind.PASSES: "This trains in Linux: use `exec`." if self.native_windows else "It trains here.",
            Kind.SCRIPT: f"No version will help: the fault is {place}.",
            Kind.HOST: "No version will help: the fault is in the driver, the card or the memory.",
            Kind.INCONCLUSIVE: "Inconclusive.",
        }[verdict.kind]

    @property
    def explanation(self) -> list[str]:
        verdict = self.verdict
        own = next((f.trial for f in self.trials if f.environment == self.origin and not f.trial.passed), None)
        lines = [f"Your environment: {own.summary}" if own else ""]
        lines += [verdict.reason] if not own or verdict.reason != own.message else []
        if verdict.kind is Kind.INCONCLUSIVE:
            lines += [f"So far: {_blame(culprit)}" for culprit in verdict.culprits]
        if len(verdict.culprits) > 1:
            lines.append("No trial trained with only one of these changed.")
        if verdict.alongside:
            alongside = some_of(verdict.alongside, most=6)
            lines.append(f"These differ between the two as well, and could not be held still: {alongside}.")
        if verdict.confidence:
            lines.append(
                f"The failure may come and go, so passes were repeated: confidence {verdict.confidence:.0%}, "
                "for a failure in at least one run of ten."
            )
        for cause in verdict.causes[:1]:
            lines += [cause.summary] + ([] if verdict.kind is Kind.FIXED else [cause.fix])
        if verdict.kind is Kind.PASSES:
            lines.append(self._what_differed)
        return [line for line in (*lines, *verdict.findings) if line]

    @property
    def actions(self) -> list[tuple[str, str]]:
        """Each with its label."""
        verdict, actions = self.verdict, []
        if verdict.recommended and (fix := self._fix_in_place(verdict.recommended)):
            actions.append(("Fix in place", fix))
        if verdict.recommended:
            train = ("Train now", self.exec_command)
            actions.insert(0 if self.native_windows else len(actions), train)
        for name, environment in verdict.switches.items():
            if environment != verdict.recommended and (fix := self._fix_in_place(environment)):
                actions.append((f"Or {resources.table('causes')['switches'][name]['title']}", fix))
        if verdict.kind is Kind.PASSES and self.trials[-1].trial.shortened:
            actions.append(("Run it whole", self._again("--full")))
        if verdict.kind is Kind.PASSES:
            actions.append(("If it is rare", self._again("--repeat 10")))
        if verdict.reason.startswith(("No answer yet", "The search ended early")):
            actions.append(("Go on", self._again(f"--max-trials {2 * max(len(self.trials), 20)}")))
        return actions

    def packages_to_pin(self, fixed: Environment) -> list[str]:
        """Returns the packages that must be installed to get from the user's environment to this one."""
        changes = self.origin.changes_to(fixed)
        changed = [name for name, version in changes.items() if version and name not in PLATFORM_AXES]
        core = self.origin.core
        if core not in changed:
            return changed
        # A new TensorFlow brings most of its companions; those that it leaves open are the ones that go wrong.
        left_open = {"keras", "numpy", "protobuf", *(culprit.package for culprit in self.verdict.culprits)} - {core}
        return [core, *(name for name in changed if name in left_open)]

    def as_json(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "verdict": verdict.kind.value,
            "summary": " ".join([self.headline, *self.explanation]),
            "culprits": [asdict(culprit) for culprit in verdict.culprits],
            "alongside": verdict.alongside,
            "confidence": verdict.confidence,
            "recommended": self.recommended and self.recommended.environment_json(),
            "switches": [{"name": name, "variables": dict(e.variables)} for name, e in verdict.switches.items()],
            "location": verdict.location and asdict(verdict.location),
            "causes": [asdict(cause) for cause in verdict.causes],
            "runtime": self.runtime,
            "trials": [
                {
                    "environment": f.entry.environment,
                    "purpose": f.entry.purpose,
                    "cached": f.cached,
                    **trial_json(f.trial),
                }
                for f in self.trials
            ],
        }

    @property
    def _what_differed(self) -> str:
        where = f"on {self.gpu}" if self.gpu else "on the CPU"
        windows = " The fault is then likely in the native Windows set-up: run `envbuild doctor`." * self.native_windows
        return f"It ran in Linux {where}, with freshly installed packages and libraries ({self.origin}).{windows}"

    def _again(self, option: str) -> str:
        own, separator, scripts = self.command.partition(" -- ")
        return f"{own} {option}{separator}{scripts}"

    def _fix_in_place(self, fixed: Environment) -> str | None:
        if self.native_windows and self.gpu and numbers(fixed.tensorflow)[:2] > LAST_WITH_WINDOWS_GPU:
            return None
        changes = self.origin.changes_to(fixed)
        pins = [f'"{name}=={changes[name]}"' for name in self.packages_to_pin(fixed)]
        removed = [name for name in changes if name in self.origin.packages and not changes[name]]
        if self.origin.core in changes:
            removed = []
        steps = [f"pip install {' '.join(pins)}"] * bool(pins) + [f"pip uninstall {' '.join(removed)}"] * bool(removed)
        steps += [
            f"export {k}={shlex.quote(v)}" for k, v in fixed.variables.items() if self.origin.variables.get(k) != v
        ]
        names = {"python": "Python", "cuda": "CUDA", "cudnn": "cuDNN"}
        remarks = [f"with {names[axis]} {changes[axis]}" for axis in PLATFORM_AXES if changes.get(axis)]
        remarks += ["untested on Windows"] * (self.native_windows and bool(steps or remarks))
        return "  # ".join(filter(None, [" && ".join(steps), ", ".join(remarks)])) or None


def trial_json(trial: Trial) -> dict[str, Any]:
    return {
        "outcome": trial.outcome.value,
        "steps": trial.steps,
        "shortened": trial.shortened,
        "seconds": trial.seconds,
        "message": trial.message,
        "signature": None if trial.passed else signature(trial),
        "location": trial.location and asdict(trial.location),
    }


def difference(origin: Environment, finished: Finished, *, shown: Sequence[str] = ()) -> str:
    """How a trial differs from the user's own, beyond the axes that its row shows."""
    environment = finished.environment
    changes = {} if environment.tensorflow != origin.tensorflow else origin.changes_to(environment)
    words = [f"{axis} {version or 'removed'}" for axis, version in changes.items() if axis not in shown]
    words += [f"{name}={value}" for name, value in environment.variables.items() if name not in origin.variables]
    return some_of([*filter(None, [PURPOSES.get(finished.entry.purpose)]), *words], most=2)


def _blame(culprit: Culprit) -> str:
    if culprit.bad is None:
        return f"{culprit.package} is missing: with {culprit.good} it trains."
    if culprit.good is None:
        return f"{culprit.package} breaks it: it fails with {culprit.bad} and trains without."
    inexact = "" if culprit.exact else " The change lies between the two; the trials could not come closer."
    return f"{culprit.package} breaks it: {culprit.good} trains, {culprit.bad} fails.{inexact}"
