"""The GPU that --gpu and --driver mean."""

from dataclasses import replace

from builder import host
from builder.catalog.detect import detect_gpu
from builder.catalog.gpus import Gpu, find_gpu
from builder.cli.options import Options


def named_gpu(options: Options) -> Gpu | None:
    name = options.gpu.strip().lower()
    gpu = None if name in ("none", "cpu") else detect_gpu() if name == "auto" else find_gpu(options.gpu)
    return (
        replace(gpu, driver=options.driver, windows_driver=host.has_windows_driver()) if gpu and options.driver else gpu
    )
