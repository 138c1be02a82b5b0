"""`envbuild exec`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from builder import host
from builder.cli.options import Options
from builder.cli.session import Session
from builder.cli.start import project_lock, starting_point
from builder.environment import ANY
from builder.errors import InputError
from builder.lock.model import LOCK_NAME
from builder.project.needs import parse_requirement
from builder.project.program import argument_inside, project_folders
from builder.runtime.base import Command
from builder.runtime.local import LocalRuntime


def execute(options: Options, extras: Sequence[str], ports: Sequence[int]) -> int:
    session = Session(_with_what_is_implied(options))
    start = starting_point(session, to_run=True)
    lock = start.lock
    if extras and options.image:
        raise InputError("--with cannot add to a finished image.", "Use --lock in place of --image.")
    if extras:
        added = [parse_requirement(extra, "--with") for extra in extras]
        lock = start.planner.locker.change(lock, {r.name: str(r.specifier) or ANY for r in added})
    runtime = session.runtime(lock, gpu=bool(start.gpu))
    is_local = isinstance(runtime, LocalRuntime)
    words = [*map(argument_inside, options.words)]
    if Path(words[0]).name.startswith("jupyter") and ports:
        # A container's own loopback is out of reach; Docker publishes its port on the host's loopback alone.
        words += [
            f"--port={ports[0]}",
            "--no-browser",
            "--allow-root",
            f"--ip={'127.0.0.1' if is_local else '0.0.0.0'}",
        ]
    code_folders = session.declared.code_folders if session.declared else []
    on_path = {"PYTHONPATH": ":".join(map(host.inside, code_folders))} if code_folders else {}
    named = session.program.folders if session.program else ()
    command = Command(
        words=words,
        folders=project_folders(Path.cwd(), [*named, *options.mounts, *code_folders], options.words[1:]),
        variables=session.variables | on_path,
        gpu=bool(start.gpu),
        ports=ports,
    )
    return runtime.execute(lock, command, session.terminal)


def _with_what_is_implied(options: Options) -> Options:
    """The script among the command's words, for its imports and data; and the last answer, if nothing else is named."""
    script = [word for word in options.words if word.endswith(".py") and Path(word).is_file()][:1]
    options = replace(options, words=tuple(script))
    named = (options.tf, options.python, options.cuda, options.cudnn, options.as_of, options.requirements)
    last_answer = options.out / LOCK_NAME
    if any((*named, options.lock, options.image, options.locked)) or project_lock(Session(options)):
        return options
    return replace(options, lock=last_answer) if last_answer.is_file() else options
