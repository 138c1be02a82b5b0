"""Runs envbuild on two Ray nodes and kills the second during its first trial:  two_nodes.py ARGUMENT...

It is the first process of its namespace, so that all of Ray ends with it.
"""

import fcntl
import os
import secrets
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

ADDRESS = "127.0.0.1:6379"
SET_INTERFACE_FLAGS, UP = 0x8914, 1


def node(name, *options):
    common = ["--num-cpus=1", "--node-ip-address=127.0.0.1", "--object-store-memory=100000000", "--disable-usage-stats"]
    command = [Path(sys.executable).with_name("ray"), "start", *common, *options]
    subprocess.run(command, env={**os.environ, "NODE": name}, stdout=sys.stderr, check=True)


def processes_of(name):
    """Yields each process of the node, with its arguments."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("NODE") == name:
                yield process, process.cmdline()[1:]


def runs_a_trial(name):
    return any(arguments == ["train.py"] for _, arguments in processes_of(name))


def kill(name):
    for process, _ in processes_of(name):
        with suppress(psutil.Error):
            process.kill()


with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(), "RAY_health_check_period_ms": "1000"}
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    node("head", "--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={folder}")
    node("doomed", f"--address={ADDRESS}")
    search = subprocess.Popen([sys.executable, "-m", "builder", *sys.argv[1:], "--ray", ADDRESS])
    while search.poll() is None and not runs_a_trial("doomed"):
        time.sleep(0.1)
    kill("doomed")
    sys.exit(search.wait())
