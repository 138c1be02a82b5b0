"""The `envbuild` command. This is the one place where errors become messages and exit codes."""

import errno
import gc
import itertools
import os
import sys
from typing import NoReturn

import click

from builder.cli.interrupts import raise_on_interrupt
from builder.cli.main_group import envbuild
from builder.cli.output import say_json, shown
from builder.model.errors import EnvbuildError, Fault
from builder.redaction.url_variables import without_secrets

INTERRUPTED = 130
_NEW_OBJECTS_BEFORE_A_COLLECTION = 100_000
"""With Python's own 700, collections take a tenth of the time of listing environments and parsing releases."""


def main() -> NoReturn:
    _set_up_streams()
    gc.set_threshold(_NEW_OBJECTS_BEFORE_A_COLLECTION)
    raise_on_interrupt(when_stuck=_end_interrupted)
    try:
        # On Windows, click would expand wildcards, `~` and variables in the script's own arguments too.
        code = envbuild.main(standalone_mode=False, prog_name="envbuild", windows_expand_args=False) or 0
    except click.ClickException as error:
        error.show()
        _say_in_json_if_asked(error.format_message(), hint="")
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        _end_interrupted()
    except EnvbuildError as error:
        code = _report(error)
    except OSError as error:
        code = _report(_disk_fault(error))
    _end(code)


def _set_up_streams() -> None:
    """Makes standard output and standard error escape what they cannot encode, and use UTF-8 on Windows."""
    # Windows would encode a pipe in its code page, but the script's output is passed on as UTF-8.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]


def _end_interrupted() -> NoReturn:
    from rich.console import Console  # It is slow to import.

    Console(stderr=True).show_cursor()  # The progress line hides the cursor, and may still be there.
    click.echo("Interrupted. The same command goes on from here.", err=True)
    _end(INTERRUPTED)


def _end(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    # Background threads may be inside native code, which a normal shutdown would crash.
    os._exit(code)


def _report(error: EnvbuildError) -> int:
    """Prints the error, and returns its exit code."""
    message = without_secrets(error.message)
    hint = without_secrets(error.hint)
    click.echo(f"Error: {shown(message)}\n{shown(hint)}".strip(), err=True)
    _say_in_json_if_asked(message, hint)
    return error.exit_code


def _say_in_json_if_asked(message: str, hint: str) -> None:
    """Prints the error as JSON if the command line has --json."""
    # The error may have come before click parsed the options, so this reads the arguments itself.
    own_arguments = itertools.takewhile(lambda argument: argument != "--", sys.argv)
    if "--json" in own_arguments:
        say_json({"error": {"message": message, "hint": hint}})


def _disk_fault(error: OSError) -> Fault:
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        hint = "Free some space (`envbuild cache prune`) and run the same command again."
        return Fault(f"The disk is full{where}.", hint)
    return Fault(f"{error.strerror or error}{where}.", "Check that path, or move it with --out or ENVBUILD_CACHE_DIR.")
