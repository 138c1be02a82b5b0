"""The `envbuild` command. This is the one place where errors become messages and exit codes."""

import errno
import itertools
import os
import signal
import sys
from typing import NoReturn

import click

from builder.cli.main_group import envbuild
from builder.cli.output import say_json
from builder.model.errors import EnvbuildError, Fault
from builder.model.redaction import plain
from builder.system.url_variables import without_secrets

INTERRUPTED = 130


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = envbuild.main(standalone_mode=False, prog_name="envbuild") or 0
    except click.ClickException as error:
        error.show()
        _say_in_json_if_asked(error.format_message(), hint="")
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. The same command goes on from here.", err=True)
        code = INTERRUPTED
    except EnvbuildError as error:
        code = _report(error)
    except OSError as error:
        code = _report(_fault_of_the_disk(error))
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    # Background threads may be inside native code, which a normal shutdown would crash.
    os._exit(code)


def _report(error: EnvbuildError) -> int:
    """Prints the error, and returns its exit code."""
    message = without_secrets(error.message)
    hint = without_secrets(error.hint)
    click.echo(plain(f"Error: {message}\n{hint}".strip()), err=True)
    _say_in_json_if_asked(message, hint)
    return error.exit_code


def _say_in_json_if_asked(message: str, hint: str) -> None:
    """The error may have come before the options were parsed, so this looks for --json by itself."""
    own_arguments = itertools.takewhile(lambda argument: argument != "--", sys.argv)
    if "--json" in own_arguments:
        say_json({"error": {"message": message, "hint": hint}})


def _fault_of_the_disk(error: OSError) -> Fault:
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        hint = "Free some space (`envbuild cache prune`) and run the same command again."
        return Fault(f"The disk is full{where}.", hint)
    return Fault(f"{error.strerror or error}{where}.", "Check that path, or move it with --out or ENVBUILD_CACHE_DIR.")
