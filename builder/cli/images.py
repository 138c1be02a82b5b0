"""`envbuild render` and `envbuild build`"""

from collections.abc import Mapping
from pathlib import Path

from builder import host
from builder.cli.after_answer import after_answer
from builder.cli.options import Options
from builder.cli.output import say, say_json
from builder.cli.session import Session
from builder.cli.start import project_lock
from builder.files import write_atomically
from builder.image import render as rendering
from builder.lock.model import LOCK_NAME, Lock, read_lock

FILES = (LOCK_NAME, "requirements.txt", "Dockerfile", ".dockerignore", "devcontainer.json", "install_prefix.py")


def render(options: Options, *, with_code: bool) -> int:
    after = after_answer(options)
    session = after.session
    claim(session)
    lock = after.start(keep_pins=True).lock
    written = write(session, lock, code_files(session, with_code))
    if options.as_json:
        say_json({"environment": lock.environment_json(), "files": written})
    else:
        say(f"{lock.environment}, for {lock.target.name if lock.target else 'the CPU'}.", bold=True)
        say(f"Build it with `envbuild build` or `docker build {host.shown(session.out.path)}`.")
    return 0


def build(options: Options, *, with_code: bool, tag: str | None) -> int:
    after = after_answer(options)
    session = after.session
    claim(session)
    images = session.images
    lock = images.with_base_digest(after.start(keep_pins=True).lock, session.terminal)
    code = code_files(session, with_code)
    write(session, lock, code)
    image = images.build(lock, session.terminal, code)
    if tag:
        image = images.tag(image, tag)
    if options.as_json:
        say_json({"image": image, "environment": lock.environment_json()})
    else:
        say(f"Built {image}: {lock.environment}.", bold=True)
    return 0


def code_files(session: Session, wanted: bool) -> dict[str, Path]:
    return rendering.code_files(Path.cwd(), out=session.out.path) if wanted else {}


def claim(session: Session, *more: str) -> None:
    session.out.claim([*FILES, *more])
    if session.options.save and (path := project_lock(session)):
        read_lock(path)  # Only a lock is replaced.


def write(session: Session, lock: Lock, more: Mapping[str, str | Path]) -> list[str]:
    files = {**rendering.render(lock, with_code=any(isinstance(file, Path) for file in more.values())), **more}
    session.out.write(files)
    if session.options.save:
        write_atomically(project_lock(session) or Path(LOCK_NAME), lock.dumps())
    return sorted(host.shown(session.out.path / name) for name in files)
