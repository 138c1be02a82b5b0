"""Runs that ask for a GPU on a machine that has none. A shell command stands in for the driver's compiler."""

import signal
from dataclasses import replace
from pathlib import Path

from builder.context.wiring import open_project
from builder.model.gpu import Gpu
from builder.model.lock import Prefix
from builder.model.options import Limits, ProjectOptions
from builder.runtime.docker import settings, shell
from builder.runtime.interface import Command
from builder.trial.runner import TrialPlan, run_trial
from tests.support import write
from tests.unit.recorded_progress import record_progress

COMPILE = (
    'umask 077 && mkdir -p "$CUDA_CACHE_PATH/0" && echo kernel >> "$CUDA_CACHE_PATH/0/kernels" && '
    'echo $(wc -l < "$CUDA_CACHE_PATH/0/kernels") "$CUDA_CACHE_MAXSIZE" "$CUDA_VISIBLE_DEVICES"'
)
"""It adds a kernel to the cache, and prints how many there are, the cache's limit and the visible cards."""


def with_empty_cuda(lock):
    return replace(lock, cuda=Prefix("11.2"), cudnn=Prefix("8.1"), target=Gpu("sm_75", 75))


def drop_requests_for_the_gpu(monkeypatch):
    """The engine would refuse to start the container. Podman drops the request in just this way."""
    monkeypatch.setattr(settings, "ALL_GPUS", None)
    monkeypatch.setattr(shell, "_gpu_options", lambda environment, command: [])
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)  # `exec` would keep pytest's Ctrl-C.


def compile_in_a_trial(runtime, lock, **plan):
    write(Path.cwd(), {"train.py": f"import subprocess; subprocess.run({COMPILE!r}, shell=True, check=True)"})
    program = open_project(ProjectOptions(words=("train.py",))).program
    progress = record_progress()
    trial = run_trial(runtime, TrialPlan(lock=lock, program=program, limits=Limits(), gpu=True, **plan))
    assert trial.passed, progress.printed
    return progress.printed.decode().split()


def compile_in_a_container(runtime, lock):
    """Does it as `exec` would."""
    words = ["sh", "-c", f"({COMPILE}) > printed"]
    command = Command(words=words, directory=Path.cwd(), folders=[Path.cwd()], read_only=[], variables={}, gpu=True)
    assert runtime.execute(lock, command) == 0
    return Path("printed").read_text().split()
