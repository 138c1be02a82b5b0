"""Real work in a container. Docker's own client runs it, since it knows every platform's terminal."""

import csv
import io
import os
import secrets
import shutil
import signal
import subprocess
import sys

from docker.types import Mount

from builder.model.errors import Fault
from builder.runtime.container_environment import (
    DIRECTX_LIBRARIES,
    LABEL,
    SHARED_MEMORY,
    ContainerEnvironment,
    bind,
    container_variables,
)
from builder.runtime.interface import Command
from builder.system import host
from builder.system.engine import Engine

# Outlives envbuild by a moment, even after `kill -9`, to remove the container.
_REAPER = "import subprocess, sys; sys.stdin.read(); subprocess.run(sys.argv[1:])"


def execute(
    engine: Engine, placement: ContainerEnvironment, command: Command, *, cuda: bool, memory: str | None
) -> int:
    client = shutil.which("docker")
    if not client:
        raise Fault("`exec` needs the `docker` command, and it is not on PATH.", "Install it, or use --runtime local.")
    name = f"envbuild-{secrets.token_hex(4)}"
    variables = container_variables(placement, command.variables, gpu=command.gpu)
    # The user's own go by name alone: any process can read a command line.
    private = {key: variables.pop(key) for key in command.variables if key not in ("HOME", "PATH")}
    options = [*(f"--env={key}" for key in private), *(f"--env={key}={value}" for key, value in variables.items())]
    options += map(_mount_option, [*placement.mounts, *map(bind, command.folders)])
    options += [_mount_option(bind(path, read_only=True)) for path in command.read_only]
    options += ["--rm", "--interactive", "--init", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
    options += [f"--label={LABEL}=exec", f"--shm-size={SHARED_MEMORY}", f"--workdir={host.inside(command.directory)}"]
    options += [f"--publish=127.0.0.1:{port}:{port}" for port in command.ports]
    options += ["--tty"] if sys.stdin.isatty() and sys.stdout.isatty() else []
    options += [f"--user={engine.user}"] if engine.user else []
    options += [f"--memory={memory}"] if memory else []
    if command.gpu:
        options += ["--gpus=all"] if cuda else ["--device=/dev/dxg", _mount_option(DIRECTX_LIBRARIES)]
    with subprocess.Popen(
        [sys.executable, "-c", _REAPER, client, "rm", "--force", name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        return _wait([client, "run", f"--name={name}", *options, placement.image, *command.words], os.environ | private)


def _mount_option(mount: Mount) -> str:
    """The client reads this option as CSV, so a comma in a path stays part of the path."""
    fields = ["type=bind", f"source={mount['Source']}", f"target={mount['Target']}"]
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(fields + ["readonly"] * mount["ReadOnly"])
    return f"--mount={text.getvalue()}"


def _wait(words: list[str], variables: dict[str, str]) -> int:
    """Each signal reaches the command once: a terminal's Ctrl-C goes to the client directly, and others through us."""
    on_terminal = sys.stdin.isatty() or sys.platform == "win32"
    with subprocess.Popen(words, env=variables, start_new_session=not on_terminal) as client:
        signal.signal(signal.SIGINT, signal.SIG_IGN if on_terminal else lambda number, _: client.send_signal(number))
        signal.signal(signal.SIGTERM, lambda number, _: client.send_signal(number))
        return client.wait()
