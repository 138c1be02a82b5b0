"""Whether the last bisect's answer still stands, for the commands that build or use an environment."""

import datetime
import os
from dataclasses import dataclass, replace
from pathlib import Path

from builder import host
from builder.cli.options import Options
from builder.cli.session import Session
from builder.cli.start import Start, from_lock, project_lock, starting_point
from builder.files import fingerprint
from builder.lock.model import LOCK_NAME, Lock, read_lock
from builder.report.folder import ANSWER_LOCK
from builder.report.last_answer import LastAnswer, read_last_answer


@dataclass(frozen=True)
class AfterAnswer:
    session: Session
    """It knows the bisect's script and requirements file, unless the user has named others."""
    answer: Lock | None = None
    """Set while the answer stands."""
    requirements_changed: bool = False

    def start(self, *, to_run: bool = False, keep_pins: bool = False) -> Start:
        if self.answer:
            return from_lock(self.session, self.answer, to_run=to_run)
        return starting_point(self.session, to_run=to_run, keep_pins=keep_pins)


def record_of(session: Session, lock: Lock) -> LastAnswer:
    """Returns the record for the answer of the bisect that this session ran."""
    options = session.options

    def from_results(path: Path | None) -> str | None:
        return host.relative(path, session.out.path.resolve()).as_posix() if path else None

    return LastAnswer(
        lock=lock,
        script=from_results(session.script),
        requirements=from_results(options.requirements),
        as_of=_day(options.as_of),
        requested=session.requested,
        notebook_installs=_notebook_installs(session),
        project_lock=_project_versions(session),
    )


def after_answer(options: Options) -> AfterAnswer:
    """Says whether the answer is used or is out of date, if there is one."""
    session = Session(options)
    last = read_last_answer(session.out)
    if not last or options.image:
        return AfterAnswer(session)
    as_asked = Session(_with_the_question(options, last, session.out.path.resolve()))
    if options.lock or options.locked:
        if named_lock := options.lock or project_lock(session):
            _compare_named_lock(named_lock, session, as_asked, last)
        return AfterAnswer(session)
    if reason := _other_versions_given(as_asked, last):
        _say_out_of_date(session, reason)
        return AfterAnswer(session)
    own = as_asked
    own_options = replace(options, requirements=as_asked.options.requirements)
    if (options.words or options.module) and own_options != as_asked.options:
        own = Session(own_options)  # The answer serves the project's other scripts too.
    if _requirements_changed(as_asked, last):
        _say_out_of_date(own, "the requirements have changed")
        return AfterAnswer(own, requirements_changed=True)
    if _has_other_requirements(own, as_asked):
        _say_out_of_date(own, f"{own.options.words[0]} has other requirements")
        return AfterAnswer(own, requirements_changed=True)
    _say_in_use(own, last)
    return AfterAnswer(own, last.lock)


def _compare_named_lock(path: Path, session: Session, as_asked: Session, last: LastAnswer) -> None:
    """A lock that the user names is used whatever the answer was, so this only says how the two relate."""
    if _versions(read_lock(path)) != _versions(last.lock):
        _say_out_of_date(session, f"{host.shown(path)} holds other versions")
    elif _requirements_changed(as_asked, last):
        _say_out_of_date(session, "the requirements have changed")
    else:
        _say_in_use(session, last)


def _with_the_question(options: Options, last: LastAnswer, results: Path) -> Options:
    """Returns the options with the bisect's script, and with its requirements file unless -r names another."""

    def existing(name: str | None) -> Path | None:
        path = Path(os.path.normpath(results / name)) if name else None
        return host.relative(path) if path and path.is_file() else None

    script = existing(last.script)
    requirements = options.requirements or existing(last.requirements)
    return replace(options, words=(str(script),) if script else (), module=None, requirements=requirements)


def _other_versions_given(session: Session, last: LastAnswer) -> str | None:
    """Returns how the user has asked for other versions, now or since the answer. A pin that it meets is no other."""
    options, environment = session.options, last.lock.environment
    pins = {
        "--tf": (options.tf, environment.tensorflow),
        "--python": (options.python, environment.python),
        "--cuda": (options.cuda, environment.cuda),
        "--cudnn": (options.cudnn, environment.cudnn),
    }
    for flag, (given, held) in pins.items():
        if given and not f"{held}.".startswith(f"{given}."):
            return f"{flag} {given} asks for other versions"
    if options.as_of and _day(options.as_of) != last.as_of:
        return "--as-of asks for other versions"
    if options.upgrade:
        return "--upgrade asks for new versions"
    if session.out.wrote(LOCK_NAME) and _versions(read_lock(session.out.path / LOCK_NAME)) != _versions(last.lock):
        return "other versions have been rendered since"
    if _project_versions(session) not in (None, last.project_lock, _versions(last.lock)):
        return f"the project's {LOCK_NAME} has changed"
    return None


def _requirements_changed(session: Session, last: LastAnswer) -> bool:
    if last.requested is None:
        return bool(session.changes_since(last.lock))
    if session.script and _notebook_installs(session) != last.notebook_installs:
        return True
    return session.requested != last.requested


def _has_other_requirements(own: Session, as_asked: Session) -> bool:
    """Tells whether another script takes its TensorFlow from a file that the bisect did not read."""
    declared, asked = own.declared, as_asked.declared
    if not (own.script and own is not as_asked and declared and declared.limits_tensorflow):
        return False
    return not asked or declared.files[0].resolve() not in {file.resolve() for file in asked.files}


def _say_in_use(session: Session, last: LastAnswer) -> None:
    session.terminal.note(f"Environment: the answer of the last bisect ({last.lock.environment}).")


def _say_out_of_date(session: Session, reason: str) -> None:
    kept = host.shown(session.out.path / ANSWER_LOCK)
    session.terminal.note(f"The answer of the last bisect is out of date: {reason}. It is kept in {kept}.")


def _notebook_installs(session: Session) -> tuple[str, ...]:
    return session.notebook_installs.described if session.notebook_installs else ()


def _project_versions(session: Session) -> str | None:
    path = project_lock(session)
    return _versions(read_lock(path)) if path else None


def _versions(lock: Lock) -> str:
    """Returns a fingerprint that is the same for two locks that differ only in their GPU or their base image."""
    return fingerprint([lock.python.version, [package.pin for package in lock.packages], dict(lock.variables)])


def _day(moment: datetime.datetime | None) -> str | None:
    return moment.date().isoformat() if moment else None
