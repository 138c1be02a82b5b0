"""The trial log, trials.jsonl: a header line, and then one line of JSON for each finished trial."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from builder.model.diagnosis import Cause
from builder.model.environment import Environment
from builder.model.errors import InputError
from builder.model.formats.documents import Document, as_data, read_document, refuse_newer_format
from builder.model.trial import (
    Basis,
    LibraryFrame,
    Location,
    LoggedTrial,
    LossSample,
    Outcome,
    Purpose,
    ScriptFault,
    Trial,
    TrialFinding,
)

FORMAT = 1
_HINT = "Start over with --fresh."


@dataclass(frozen=True)
class LogContents:
    installed: set[str]
    """The TensorFlow releases that were in the store when the search first started."""
    trials: list[LoggedTrial]


class _Header(Document):
    format: int
    installed: list[str]


class _Environment(Document, omit_defaults=True):
    python: str
    packages: dict[str, str]
    cuda: str | None
    cudnn: str | None
    variables: dict[str, str]
    revisions: dict[str, str] | None = None


class _Location(Document):
    file: str
    line: int
    cell: int | None


class _LibraryFrame(Document):
    file: str
    line: int
    function: str


class _Cause(Document):
    id: str
    side: str
    summary: str
    fix: str
    evidence: list[str]


class _Finding(Document):
    id: str
    summary: str


class _Basis(Document, omit_defaults=True):
    patterns: list[str]
    fingerprint: str
    complete: bool | None = None


class _Trial(Document, omit_defaults=True):
    """The fields with a default came after the first release, and are written only if they hold something."""

    outcome: Outcome
    error: str
    message: str
    location: _Location | None
    in_import: bool
    causes: list[_Cause]
    suspects: list[str]
    switches: list[str]
    script_fault: ScriptFault | None
    steps: int
    shortened: bool
    seconds: int | float
    step_seconds: list[float]
    import_seconds: float | None
    first_step_seconds: float | None
    peak_memory: int
    device: str | None
    stacks: str
    own_lines: tuple[_Location, ...] = ()
    packages: tuple[str, ...] = ()
    library_frames: tuple[_LibraryFrame, ...] = ()
    callees: tuple[str, ...] = ()
    findings: tuple[_Finding, ...] = ()
    fits: int = 0
    losses: tuple[tuple[LossSample, ...], ...] = ()
    trained_weights: tuple[int, ...] = ()
    memory_by_epoch: tuple[int, ...] = ()
    memory_by_fit: tuple[int, ...] = ()
    mounted: tuple[str, ...] = ()


class _Line(Document, omit_defaults=True):
    key: str
    purpose: Purpose
    environment: _Environment
    trial: _Trial
    baseline_step_time: float | None
    basis: _Basis | None = None


def header_line(installed: Iterable[str]) -> str:
    header = _Header(format=FORMAT, installed=sorted(installed))
    return json.dumps(as_data(header)) + "\n"


def trial_line(logged: LoggedTrial) -> str:
    line = _Line(
        key=logged.key,
        purpose=logged.purpose,
        environment=_write_environment(logged.environment),
        trial=_write_trial(logged.trial),
        baseline_step_time=logged.baseline_step_time,
        basis=_write_basis(logged.basis) if logged.basis else None,
    )
    return json.dumps(as_data(line)) + "\n"


def parse_trial_log(text: str, file: str) -> LogContents:
    """Reads a log's text. `file` names it in error messages."""
    first_line, *lines = text.split("\n")
    header = _parse_header(first_line, file)
    trials = []
    for number, line in enumerate(lines, start=2):
        try:
            data = json.loads(line)
        except (ValueError, RecursionError):
            continue  # A crash cut this line short, so its trial runs again.
        try:
            trials.append(_read_line(read_document(data, _Line)))
        except ValueError as error:
            raise InputError(f"Line {number} of {file} is not a trial: {error}.", _HINT) from None
    return LogContents(set(header.installed), trials)


def _parse_header(line: str, file: str) -> _Header:
    try:
        data = json.loads(line)
        refuse_newer_format(data, newest=FORMAT, file=file, hint="Upgrade envbuild, or choose another --out.")
        return read_document(data, _Header)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a trial log: {error}.", _HINT) from None


def _write_basis(basis: Basis) -> _Basis:
    return _Basis(list(basis.patterns), basis.fingerprint, basis.is_complete)


def _write_environment(environment: Environment) -> _Environment:
    return _Environment(
        python=environment.python,
        packages=dict(environment.packages),
        cuda=environment.cuda,
        cudnn=environment.cudnn,
        variables=dict(environment.variables),
        revisions=dict(environment.revisions) or None,
    )


def _write_trial(trial: Trial) -> _Trial:
    return _Trial(
        outcome=trial.outcome,
        error=trial.error,
        message=trial.message,
        location=_write_location(trial.location) if trial.location else None,
        in_import=trial.in_import,
        causes=[_write_cause(cause) for cause in trial.causes],
        suspects=list(trial.suspects),
        switches=list(trial.switches),
        script_fault=trial.script_fault,
        steps=trial.steps,
        shortened=trial.shortened,
        seconds=trial.seconds,
        step_seconds=list(trial.step_seconds),
        import_seconds=trial.import_seconds,
        first_step_seconds=trial.first_step_seconds,
        peak_memory=trial.peak_memory,
        device=trial.device,
        stacks=trial.stacks,
        own_lines=tuple(_write_location(line) for line in trial.own_lines),
        packages=trial.packages,
        library_frames=tuple(_LibraryFrame(each.file, each.line, each.function) for each in trial.library_frames),
        callees=trial.callees,
        findings=tuple(_Finding(id=finding.id, summary=finding.summary) for finding in trial.findings),
        fits=trial.fits,
        losses=trial.losses,
        trained_weights=trial.trained_weights,
        memory_by_epoch=trial.memory_by_epoch,
        memory_by_fit=trial.memory_by_fit,
        mounted=trial.mounted,
    )


def _write_location(location: Location) -> _Location:
    return _Location(file=location.file, line=location.line, cell=location.cell)


def _write_cause(cause: Cause) -> _Cause:
    return _Cause(id=cause.id, side=cause.side, summary=cause.summary, fix=cause.fix, evidence=list(cause.evidence))


def _read_line(stored: _Line) -> LoggedTrial:
    return LoggedTrial(
        key=stored.key,
        purpose=stored.purpose,
        environment=_read_environment(stored.environment),
        trial=_read_trial(stored.trial),
        baseline_step_time=stored.baseline_step_time,
        basis=_read_basis(stored.basis) if stored.basis else None,
    )


def _read_basis(stored: _Basis) -> Basis:
    return Basis(tuple(stored.patterns), stored.fingerprint, stored.complete)


def _read_environment(stored: _Environment) -> Environment:
    return Environment(
        python=stored.python,
        packages=stored.packages,
        cuda=stored.cuda,
        cudnn=stored.cudnn,
        variables=stored.variables,
        revisions=stored.revisions or {},
    )


def _read_trial(stored: _Trial) -> Trial:
    return Trial(
        outcome=stored.outcome,
        error=stored.error,
        message=stored.message,
        location=_read_location(stored.location) if stored.location else None,
        in_import=stored.in_import,
        causes=tuple(_read_cause(cause) for cause in stored.causes),
        suspects=tuple(stored.suspects),
        switches=tuple(stored.switches),
        script_fault=stored.script_fault,
        steps=stored.steps,
        shortened=stored.shortened,
        seconds=stored.seconds,
        step_seconds=tuple(stored.step_seconds),
        import_seconds=stored.import_seconds,
        first_step_seconds=stored.first_step_seconds,
        peak_memory=stored.peak_memory,
        device=stored.device,
        stacks=stored.stacks,
        own_lines=tuple(_read_location(line) for line in stored.own_lines),
        packages=stored.packages,
        library_frames=tuple(LibraryFrame(each.file, each.line, each.function) for each in stored.library_frames),
        callees=stored.callees,
        findings=tuple(TrialFinding(finding.id, finding.summary) for finding in stored.findings),
        fits=stored.fits,
        losses=stored.losses,
        trained_weights=stored.trained_weights,
        memory_by_epoch=stored.memory_by_epoch,
        memory_by_fit=stored.memory_by_fit,
        mounted=stored.mounted,
    )


def _read_location(stored: _Location) -> Location:
    return Location(file=stored.file, line=stored.line, cell=stored.cell)


def _read_cause(stored: _Cause) -> Cause:
    return Cause(
        id=stored.id, side=stored.side, summary=stored.summary, fix=stored.fix, evidence=tuple(stored.evidence)
    )
