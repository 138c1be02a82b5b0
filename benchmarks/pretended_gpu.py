"""`envbuild` on a machine that pretends to have a T4. Each trial runs on the CPU, and no CUDA is downloaded.

The first argument is a file, which gets a line for each lock that a trial or a guess would have installed: its CUDA
stack, and that stack's bytes.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

from builder import cli
from builder.catalog.gpus import find_gpu
from builder.catalog.packages import prefix_size
from builder.model.lock import Lock
from builder.runtime.interface import Job
from builder.runtime.local.runtime import LocalRuntime


def _without_cuda(method: Callable[..., Any], stacks: Path) -> Callable[..., Any]:
    def call(runtime: LocalRuntime, lock: Lock, *arguments: Any, **options: Any) -> Any:
        if lock.cuda and lock.cudnn:
            with stacks.open("a") as file:
                size = prefix_size(lock.cuda) + prefix_size(lock.cudnn)
                print(f"{lock.cuda.version}/{lock.cudnn.version}", size, file=file)
        on_the_cpu = replace(lock, cuda=None, cudnn=None, target=None)
        return method(runtime, on_the_cpu, *map(_needing_no_gpu, arguments), **options)

    return call


def _needing_no_gpu(argument: object) -> object:
    if isinstance(argument, Job):
        return replace(argument, gpu=False, settings=replace(argument.settings, needs_gpu=False))
    return argument


if __name__ == "__main__":
    record = Path(sys.argv.pop(1))
    for name in ("prepare", "run", "repair"):
        setattr(LocalRuntime, name, _without_cuda(getattr(LocalRuntime, name), record))
    with mock.patch("builder.context.gpu.detect_gpu", return_value=find_gpu("T4")):
        cli.main()
