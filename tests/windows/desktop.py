"""Stands in for Docker Desktop: the local engine behind a named pipe, taking Windows paths for its mounts."""

import subprocess
from contextlib import contextmanager

from tests.real.engine_proxy import EngineProxy
from tests.real.servers import serving

PIPE = r"\\.\pipe\docker_engine"
"""The Docker SDK looks here if nothing names another engine."""


@contextmanager
def docker_desktop(wine, pipe=PIPE):
    """Gives the process that serves the pipe. Closing its standard input is like quitting Docker Desktop."""

    def on_linux(path):
        return str(wine.on_linux(path)) if path.upper().startswith("C:") else path

    with serving(EngineProxy(info={"OperatingSystem": "Docker Desktop"}, mount_source=on_linux)) as proxy:
        port = proxy.server_address[1]
        wine.variables.setdefault("DESKTOP_ADDRESS", proxy.address)
        server = wine.checkout / "tests/windows/programs/named_pipe.py"
        with wine.start("python", wine.on_windows(server), pipe, port, stdin=subprocess.PIPE, stderr=None) as process:
            assert process.stdout.readline() == "listening\n"
            yield process
