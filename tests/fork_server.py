"""Running the command in a fork of a process that has imported envbuild already, which saves most of a second."""

import multiprocessing
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

import builder
from builder.cli import main

_SLOW_LIBRARIES = ["jinja2", "pypi_simple", "rich.console", "tomli"]
_forking = multiprocessing.get_context("forkserver")


def _modules_of_the_commands():
    return [f"builder.cli.{module.name}" for module in pkgutil.iter_modules(builder.cli.__path__)]


_forking.set_forkserver_preload([__name__, *_modules_of_the_commands(), *_SLOW_LIBRARIES])


def run_forked(arguments, *, cwd, variables, seconds):
    """Returns the exit code, the standard output and the standard error."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("out", "err")]
        process = _forking.Process(target=_become_envbuild, args=(arguments, os.path.abspath(cwd), variables, streams))
        process.start()
        try:
            process.join(seconds)
            assert process.exitcode is not None, "It never ended."
        finally:
            process.kill()
        texts = [stream.read_text(encoding="utf-8", errors="replace") for stream in streams]
        return process.exitcode, *texts


def _become_envbuild(arguments, cwd, variables, streams):
    for descriptor, stream in enumerate(streams, start=1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = ["envbuild", *arguments]
    main()
