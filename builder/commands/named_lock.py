"""The lock that the user names with --lock, --locked or --image, which fixes every version."""

from dataclasses import replace

from builder.image.plan import LOCK_PATH
from builder.model.errors import EnvbuildError, InputError
from builder.model.formats.lock import parse_lock
from builder.model.lock import LOCK_NAME, Lock
from builder.model.options import EnvironmentOptions
from builder.project.locks import read_lock, without_tokens
from builder.project.project import Project
from builder.system import host, progress

MOST_CHANGES_SHOWN = 6


def named_lock(project: Project, options: EnvironmentOptions) -> Lock | None:
    """Returns None if the user has named none."""
    _refuse_other_versions(project, options)
    if options.image:
        return lock_in_image(options.image)
    if options.locked:
        return _lock_that_still_matches(project, options)
    if options.lock:
        return read_lock(options.lock)
    return None


def lock_in_image(image: str) -> Lock:
    from builder.system.engine import Engine  # The Docker SDK is slow to import.

    engine = Engine()
    engine.fetch(image)
    text = engine.read_file(image, LOCK_PATH)
    if not text:
        raise InputError(f"{image} holds no envbuild lock.", "Name an image that `envbuild build` or `publish` made.")
    return without_tokens(parse_lock(text, f"the lock in {image}"))


def on_base_image(lock: Lock, base_image: str | None) -> Lock:
    """Returns the lock with the base image that the user names, if that is another."""
    if base_image and base_image != lock.base_image:
        return replace(lock, base_image=base_image, base_digest=None)
    return lock


def _refuse_other_versions(project: Project, options: EnvironmentOptions) -> None:
    if options.locked:
        flag = "--locked"
    elif options.image:
        flag = "--image"
    elif options.lock:
        flag = "--lock"
    else:
        return
    two_locks = options.image and options.lock
    # With --locked, -r sets no version: it names the file that the lock must match.
    other_requirements = project.options.requirements and not options.locked
    if options.pins or options.upgrade or two_locks or other_requirements:
        message = f"{flag} fixes every version, so nothing else may set one."
        raise InputError(message, "Drop the other options, or this one.")


def _lock_that_still_matches(project: Project, options: EnvironmentOptions) -> Lock:
    path = options.lock or project.lock_path()
    if not path:
        raise InputError(f"--locked needs the project's {LOCK_NAME}.", "Write it with `envbuild render --save`.")
    lock = read_lock(path)
    if project.needs and (changes := project.changes_since(lock)):
        shown = ", ".join(changes[:MOST_CHANGES_SHOWN])
        raise EnvbuildError(
            f"{host.shown(path)} no longer matches {project.needs.came_from}: {shown}.",
            "Run `envbuild render --save` and commit the lock.",
        )
    if not lock.base_digest:
        progress.note("Warning: the lock has no base digest, so its base image can change. `build --save` adds one.")
    elif on_base_image(lock, options.base_image) != lock:
        raise EnvbuildError(
            f"{host.shown(path)} pins another base image than {options.base_image}.",
            "Drop --base-image and ENVBUILD_BASE_IMAGE, or lock again with `envbuild build --save`.",
        )
    return lock
