"""The environment that a command starts from: what the user gave, else what the project or the machine holds."""

from dataclasses import dataclass, replace
from pathlib import Path

from builder import host
from builder.catalog.gpus import Gpu
from builder.cli.options import Options
from builder.cli.project_needs import lock_project
from builder.cli.session import Session
from builder.errors import EnvbuildError, InputError
from builder.image.render import LOCK_PATH
from builder.lock.model import LOCK_NAME, Lock, parse_lock, read_lock
from builder.project.needs import Needs
from builder.project.pairs import Pins
from builder.project.planner import Planner


@dataclass(frozen=True)
class Start:
    lock: Lock
    needs: Needs
    planner: Planner

    @property
    def gpu(self) -> Gpu | None:
        return self.planner.gpu


def starting_point(session: Session, *, to_run: bool = False, keep_pins: bool = False) -> Start:
    """`to_run` is for reproducing what the user has. `keep_pins` is for writing the project's lock again."""
    options = session.options
    pins = pins_of(options)
    if given := _given_lock(session, pins):
        return from_lock(session, given, to_run=to_run)
    path = project_lock(session)
    own = read_lock(path) if path else None
    if own and path and not (pins or options.requirements or options.upgrade):
        stale = bool(session.changes_since(own))
        if not (stale and keep_pins):
            session.terminal.note(f"Environment: {host.shown(path)}{', which is out of date' * stale}.")
            return from_lock(session, own, to_run=to_run)
    if keep_pins and not own and session.out.wrote(LOCK_NAME):
        own = read_lock(session.out.path / LOCK_NAME)
    keeping = own if keep_pins and not options.upgrade else None
    planner = session.planner(session.gpu_for(own if keep_pins else None, to_run=to_run))
    lock, needs = lock_project(session, planner, pins, keeping=keeping, to_run=to_run)
    if keeping:
        lock = replace(
            lock, variables=keeping.variables, base_image=keeping.base_image, base_digest=keeping.base_digest
        )
    return Start(_on_base(session, replace(lock, requested=session.requested)), needs, planner)


def pins_of(options: Options) -> Pins:
    as_of = options.as_of.date() if options.as_of else None
    return Pins(tensorflow=options.tf, python=options.python, cuda=options.cuda, cudnn=options.cudnn, as_of=as_of)


def project_lock(session: Session) -> Path | None:
    """Returns the project's own lock: beside the script, in the working folder, or beside the requirements."""
    folders = [session.project.folders[0], Path.cwd()]
    if session.declaration.needs and not session.options.requirements:
        folders.append(session.declaration.needs.files[0].resolve().parent)
    return next((folder / LOCK_NAME for folder in folders if (folder / LOCK_NAME).is_file()), None)


def lock_in_image(session: Session, image: str) -> Lock:
    engine = session.images.engine
    engine.fetch(image, session.terminal)
    if not (text := engine.read_file(image, LOCK_PATH)):
        raise InputError(f"{image} holds no envbuild lock.", "Name an image that `envbuild build` or `publish` made.")
    return parse_lock(text, f"the lock in {image}")


def _given_lock(session: Session, pins: Pins) -> Lock | None:
    options = session.options
    named = [flag for flag, value in (("--image", options.image), ("--lock", options.lock)) if value]
    flag = "--locked" if options.locked else next(iter(named), None)
    if flag and (pins or options.upgrade or len(named) > 1 or (options.requirements and not options.locked)):
        raise InputError(
            f"{flag} fixes every version, so nothing else may set one.", "Drop the other options, or this one."
        )
    if options.image:
        return lock_in_image(session, options.image)
    if not options.locked:
        return read_lock(options.lock) if options.lock else None
    if not (path := options.lock or project_lock(session)):
        raise InputError(f"--locked needs the project's {LOCK_NAME}.", "Write it with `envbuild render --save`.")
    lock = read_lock(path)
    if session.declared and (differing := session.changes_since(lock)):
        raise EnvbuildError(
            f"{host.shown(path)} no longer matches {session.declared.origin}: {', '.join(differing[:6])}.",
            "Run `envbuild render --save` and commit the lock.",
        )
    if lock.base_digest and _on_base(session, lock) != lock:
        raise EnvbuildError(
            f"{host.shown(path)} pins another base image than {options.base_image}.",
            "Drop --base-image and ENVBUILD_BASE_IMAGE, or lock again with `envbuild build --save`.",
        )
    if not lock.base_digest:
        session.terminal.note(
            "Warning: the lock has no base digest, so its base image can change. `build --save` adds one."
        )
    return lock


def from_lock(session: Session, lock: Lock, *, to_run: bool) -> Start:
    planner = session.planner(session.gpu_for(lock, to_run=to_run))
    if to_run or session.options.gpu.lower() != "auto":
        lock = planner.retargeted(lock, allow_impossible=to_run)
    return Start(_on_base(session, lock), Needs("a lock"), planner)


def _on_base(session: Session, lock: Lock) -> Lock:
    base = session.options.base_image
    return replace(lock, base_image=base, base_digest=None) if base and base != lock.base_image else lock
