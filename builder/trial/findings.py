"""What is worth telling of a trial, although it does not decide the outcome."""

import re

from builder.model.redaction import plain
from builder.model.trial import Trial, TrialFinding
from builder.runtime.facts import CaughtError
from builder.trial.exceptions import trial_from_exception
from builder.trial.frames import Locate
from builder.trial.learning import flat_loss
from builder.trial.memory_growth import steady_growth

_LONGEST_QUOTE = 200
_WARNING = re.compile(r"(?:UserWarning: |WARNING:(?:absl|tensorflow):)(.*)")
_WORTH_TELLING = {
    "no-trainable-weights": re.compile(r"not have any trainable weights|not present in its tracked objects"),
    "no-gradients": re.compile(r"Gradients do not exist for variables"),
    "ignored-argument": re.compile(
        r"(?i)\bargument.*(ignored|has no effect)|`lr` is deprecated(,| in Keras optimizer,) please use"
    ),
}
"""Keras's warnings, by the id of their finding. Keras 2.11 to 2.15 ignore `lr`, and only call it deprecated."""


def findings_of(trial: Trial, log: str) -> list[TrialFinding]:
    findings = []
    if flat := flat_loss(trial):
        findings.append(TrialFinding("flat-loss", flat))
    if growth := steady_growth(trial):
        findings.append(TrialFinding("memory-growth", growth))
    warnings = _WARNING.findall(plain(log))
    for name, pattern in _WORTH_TELLING.items():
        for warning in filter(pattern.search, warnings):
            findings.append(TrialFinding(name, f"Keras warned: {warning.strip()[:_LONGEST_QUOTE]}"))
            break
    return findings


def caught_finding(caught: CaughtError, locate: Locate, *, recovered: bool) -> TrialFinding:
    if not recovered:
        return TrialFinding("caught-error", "The script caught this error, or let a thread or a process die of it.")
    error = trial_from_exception(caught.chain, locate)
    place = f" ({error.location})" if error.location else ""
    return TrialFinding("caught-error", f"The script caught an error, and then trained: {error.message}{place}")
