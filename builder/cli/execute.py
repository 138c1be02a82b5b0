"""`envbuild exec`"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from builder import host
from builder.cli.after_answer import after_answer
from builder.cli.options import Options
from builder.cli.session import Session
from builder.cli.start import Start, from_lock, pins_of, project_lock
from builder.environment import ANY
from builder.errors import InputError
from builder.lock.model import LOCK_NAME, read_lock
from builder.project.editable import editable
from builder.project.needs import parse_requirement
from builder.project.program import argument_inside, project_folders
from builder.runtime.base import Command, combined
from builder.runtime.local import LocalRuntime
from builder.runtime.pip_stand_in import pip_stand_in


def execute(options: Options, extras: Sequence[str], ports: Sequence[int]) -> int:
    if extras and options.image:
        raise InputError("--with cannot add to a finished image.", "Use --lock in place of --image.")
    session, start = _start(replace(options, words=_script_among(options.words)))
    lock = start.lock
    if extras:
        added = [parse_requirement(extra, "--with") for extra in extras]
        lock = start.planner.locker.change(lock, {r.name: str(r.specifier) or ANY for r in added})
    runtime = session.runtime(lock, gpu=bool(start.gpu))
    command = _command(session, options.words, gpu=bool(start.gpu), ports=ports)
    if Path(command.words[0]).name.startswith("jupyter") and ports:
        # A container's own loopback is out of reach; Docker publishes its port on the host's loopback alone.
        address = "127.0.0.1" if isinstance(runtime, LocalRuntime) else "0.0.0.0"
        serving = [f"--port={ports[0]}", "--no-browser", "--allow-root", f"--ip={address}"]
        command = replace(command, words=[*command.words, *serving])
    return runtime.execute(lock, command, session.terminal)


def _is_notebook(word: str) -> bool:
    return word.lower().endswith(".ipynb")


def _script_among(words: Sequence[str]) -> tuple[str, ...]:
    """Returns the script or notebook that the command runs, which is read for its imports and its data."""
    if _is_notebook(words[0]):
        return tuple(words)
    return tuple(word for word in words if word.endswith(".py") and os.path.isfile(word))[:1]


def _start(options: Options) -> tuple[Session, Start]:
    """With nothing named, no answer and no lock of the project's, the lock that was last rendered is used."""
    after = after_answer(options)
    session = after.session
    rendered = session.out.path / LOCK_NAME
    named = pins_of(options) or options.requirements or options.lock or options.image or options.locked
    if named or after.answer or after.requirements_changed or project_lock(session) or not rendered.is_file():
        return session, after.start(to_run=True)
    session.terminal.note(f"Environment: {host.shown(rendered)}.")
    return session, from_lock(session, read_lock(rendered), to_run=True)


def _command(session: Session, words: Sequence[str], *, gpu: bool, ports: Sequence[int]) -> Command:
    program = session.program
    borrowed = program.code.borrowed_folders if program else []
    own_code = editable(session.layout.packages, borrowed, session.store.generated)
    read_only = list(own_code.support)
    variables = combined(session.variables, own_code.variables)
    if not session.options.image:  # An image that was made from ours may have a pip of its own.
        stand_in = pip_stand_in(session.store)
        read_only.append(stand_in)
        variables = combined(variables, {"PATH": host.inside(stand_in / "bin"), "PYTHONPATH": host.inside(stand_in)})

    directory = Path.cwd()
    inside = [argument_inside(word) for word in words]
    if program and program.directory and _is_notebook(words[0]):
        directory, inside = program.directory, ["python", *program.arguments]
        read_only += program.read_only
        variables = {**program.variables, **variables}
    folders = [*(program.folders if program else ()), *session.options.mounts, *own_code.folders]
    return Command(
        words=inside,
        directory=directory,
        folders=project_folders(Path.cwd(), folders, words[1:]),
        read_only=list(dict.fromkeys(read_only)),
        variables=variables,
        gpu=gpu,
        ports=ports,
    )
