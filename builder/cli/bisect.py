"""`envbuild bisect`"""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from rich.text import Text

from builder import host
from builder.catalog.releases import find_release
from builder.cli import images
from builder.cli.hand_over import hand_over
from builder.cli.options import Options
from builder.cli.project_needs import choose_with_imports, leave_out_own_packages
from builder.cli.session import Session
from builder.cli.start import Start, lock_in_image, starting_point
from builder.cli.terminal import Terminal
from builder.diagnose.logs import plain
from builder.environment import Environment
from builder.errors import InputError, Unbuildable
from builder.files import fingerprint, read_text
from builder.lab.candidates import Candidates
from builder.lab.journal import Journal
from builder.lab.laboratory import Finished, Laboratory, Setup
from builder.lock.model import LOCK_NAME, Lock, read_lock
from builder.project.formats import read_named_needs
from builder.project.imports import imported_packages
from builder.project.pairs import Pins
from builder.project.program import Program
from builder.report.answer import Answer, difference
from builder.report.folder import ANSWER_LOCK, ANSWER_RECORD, REPORTS
from builder.runtime.base import Runtime
from builder.runtime.installer import installed_tensorflows
from builder.runtime.store import remove_tree
from builder.search.search import Question, search

_COLUMNS = ("keras", "numpy")


@dataclass(frozen=True)
class Steering:
    good: str | None
    slower: float | None
    repeat: int | None
    max_trials: int
    max_minutes: float | None
    jobs: int | None
    prefetch: bool
    build: bool
    fresh: bool
    write_requirements: bool


def bisect(options: Options, steering: Steering) -> int:
    if steering.slower and not steering.good:
        raise InputError("--slower needs something to compare with.", "Add --good with a version that was fast.")
    if steering.slower and options.ray:
        raise InputError("Step times from different nodes cannot be compared.", "Use --slower without --ray.")
    session = Session(options)
    program, limits = session.runnable_program(), session.limits
    images.claim(session, *REPORTS, ANSWER_LOCK, ANSWER_RECORD)
    start = starting_point(session, to_run=True)
    runtime, devices = _runtime_and_devices(session, start, steering.jobs)
    in_docker = runtime.name == "docker"
    origin = session.images.with_base_digest(start.lock, session.terminal) if in_docker else start.lock
    candidates = Candidates(start.planner, origin, start.needs, imported_packages(program))
    good = _good(session, start, candidates, steering.good) if steering.good else None
    builds_answer = steering.build and in_docker and session.images.engine.shares_files
    setup = Setup(
        program=program,
        limits=limits,
        runtime=runtime,
        image_runtime=session.docker(real_images=True) if builds_answer else None,
        gpu=bool(start.gpu),
        devices=devices,
        slower=steering.slower,
        baseline=good,
        max_seconds=steering.max_minutes and steering.max_minutes * 60,
        prefetch=steering.prefetch,
    )
    question = Question(
        origin=origin.environment,
        good=good,
        repeat=steering.repeat,
        max_trials=steering.max_trials,
        may_train_longer=not options.max_steps,
        on_gpu=bool(start.gpu),
    )
    identity = [program.identity, asdict(limits), start.gpu, runtime.name, options.memory, steering.slower and good]
    with _journal(session, fingerprint(identity), fresh=steering.fresh) as journal:
        lab = Laboratory(
            setup, candidates, journal, session.terminal, partial(_show, session.terminal, question.origin)
        )
        with redirect_stdout(sys.stderr):  # Ray prints its warnings, and standard output is the answer's alone.
            verdict = search(question, lab)
    answer = Answer(
        verdict=verdict,
        origin=question.origin,
        recommended=candidates.lock(verdict.recommended) if verdict.recommended else None,
        trials=lab.finished,
        command=shlex.join(["envbuild", *sys.argv[1:]]),
        exec_command=_exec_command(session, program),
        runtime=runtime.name,
        gpu=start.gpu.name if start.gpu else None,
        native_windows=sys.platform == "win32",
    )
    hand_over(session, start, answer, write_requirements=steering.write_requirements)
    return verdict.kind.exit_code


def _good(session: Session, start: Start, candidates: Candidates, given: str) -> Environment:
    path = Path(given)
    if re.fullmatch(r"v?\d+\.\d+[\w.]*", given) and not path.is_file():
        if not (environment := candidates.known_good(find_release(given).version)):
            raise InputError(f"TensorFlow {given} cannot be installed for this GPU and project.", "Try another --good.")
        return environment
    if path.is_file() and not read_text(path).lstrip().startswith("{"):
        return candidates.add(_lock_of_list(session, start, path))
    if not path.is_file() and not re.search(r"[:@]", given):
        raise InputError(f"--good {given} is no version, file or image.", "An image needs its tag or digest.")
    return candidates.add(
        start.planner.retargeted(read_lock(path) if path.is_file() else lock_in_image(session, given))
    )


def _lock_of_list(session: Session, start: Start, path: Path) -> Lock:
    """Locks the list that --good names, on the failing environment's Python where it can, so that less differs."""
    needs = read_named_needs(path)
    leave_out_own_packages(session, needs)
    choice = choose_with_imports(session, needs, lambda needs: start.planner.choose(needs, Pins()))
    python = start.lock.python.version
    if not (needs.python or choice.reason) and choice.pair.release.supports(python):
        with suppress(Unbuildable):
            choice = start.planner.choose(needs, Pins(python=python))
    start.planner.announce(choice, needs)
    return choice.lock


def _runtime_and_devices(session: Session, start: Start, jobs: int | None) -> tuple[Runtime, list[str | None]]:
    if address := session.options.ray:
        cluster = session.cluster(address, start.gpu)
        return cluster, [None] * (jobs or cluster.width)
    return session.runtime(start.lock, gpu=bool(start.gpu)), _devices(session, start, jobs or 1)


def _devices(session: Session, start: Start, jobs: int) -> list[str | None]:
    if not start.gpu or jobs == 1:
        return [None] * jobs
    if jobs > start.gpu.count:
        session.terminal.note(f"Running {start.gpu.count} trial(s) at a time, one to a GPU.")
    visible = [name for name in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if name]
    return [*(visible or map(str, range(jobs)))][: min(jobs, start.gpu.count)]


@contextmanager
def _journal(session: Session, identity: str, *, fresh: bool) -> Iterator[Journal]:
    folder = session.out.path / "envbuild-trials" / identity
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        guard = FileLock(folder.parent / "lock").acquire(timeout=0)
    except Timeout:
        message = f"Another bisect is using {host.shown(session.out.path)}."
        raise InputError(message, "Wait for it, or choose another --out.") from None
    with guard:
        if fresh:
            remove_tree(folder)
        yield Journal(folder, installed=installed_tensorflows(session.store))


def _show(terminal: Terminal, origin: Environment, finished: Finished) -> None:
    row = "{:>3}  {:<12} {:<8} {:<8} ".format
    if finished.number == 1:
        terminal.line(Text(row("#", "tensorflow", *_COLUMNS) + "outcome", style="bold"))
    environment, trial = finished.environment, finished.trial
    versions = (environment.packages.get(name, "-") for name in _COLUMNS)
    remarks = ", ".join(filter(None, [difference(origin, finished, shown=_COLUMNS), "from the log" * finished.cached]))
    line = Text(row(finished.number, environment.tensorflow, *versions))
    line.append(f"{trial.outcome:<11}", style="green" if trial.passed else "red")
    line.append(f"[{remarks}] " * bool(remarks), style="dim")
    line.append(plain(trial.summary))
    terminal.line(line, one_line=True)


def _exec_command(session: Session, program: Program) -> str:
    options = session.options
    words = ["--lock", host.shown(session.out.path / LOCK_NAME)]
    words += ["--runtime", options.runtime] * (options.runtime != "auto")
    words += [word for setting in options.env for word in ("--env", setting)]
    words += [word for mount in options.mounts for word in ("--mount", str(mount))]
    return f"envbuild exec {shlex.join(words)} {program.exec_words}"
