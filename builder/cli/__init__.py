"""The `envbuild` command. This is the one place where errors become messages and exit codes."""

import errno
import json
import os
import signal
import sys
from typing import NoReturn

import click

from builder import children
from builder.cli.commands import envbuild
from builder.diagnose.logs import plain
from builder.errors import EnvbuildError, Fault, InputError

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
        _answer_in_json(InputError(error.format_message()))
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. The same command goes on from here.", err=True)
        code = INTERRUPTED
    except EnvbuildError as error:
        code = _report(error)
    except OSError as error:
        code = _report(_fault_of_the_disk(error))
    finally:
        children.stop_all()
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    # Background threads may be inside native code, which a normal shutdown would crash.
    os._exit(code)


def _report(error: EnvbuildError) -> int:
    from builder.lock.settings import without_secrets  # It is slow to import, and most runs end without an error.

    error.message, error.hint = without_secrets(error.message), without_secrets(error.hint)
    click.echo(plain(f"Error: {error.message}\n{error.hint}".strip()), err=True)
    _answer_in_json(error)
    return error.exit_code


def _answer_in_json(error: EnvbuildError) -> None:
    if "--json" in [*sys.argv, "--"][: [*sys.argv, "--"].index("--")]:
        click.echo(json.dumps({"schema": 1, "error": {"message": error.message, "hint": error.hint}}))


def _fault_of_the_disk(error: OSError) -> Fault:
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Fault(
            f"The disk is full{where}.", "Free some space (`envbuild cache prune`) and run the same command again."
        )
    return Fault(f"{error.strerror or error}{where}.", "Check that path, or move it with --out or ENVBUILD_CACHE_DIR.")
