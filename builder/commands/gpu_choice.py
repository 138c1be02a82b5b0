"""Which GPU an environment is made for."""

from dataclasses import replace

from builder.catalog.gpus import find_gpu
from builder.model.errors import InputError
from builder.model.gpu import Gpu
from builder.model.lock import Lock
from builder.model.options import AUTO, GpuOptions
from builder.model.progress import Progress
from builder.system import host
from builder.system.gpu_detection import detect_gpu, has_directx


def named_gpu(options: GpuOptions) -> Gpu | None:
    """Returns the GPU that --gpu and --driver mean, or None for the CPU."""
    name = options.card.strip().lower()
    if name in ("none", "cpu"):
        return None
    gpu = detect_gpu() if name == AUTO else find_gpu(options.card)
    if gpu and options.driver:
        return replace(gpu, driver=options.driver, windows_driver=host.has_windows_driver())
    return gpu


def target_gpu(options: GpuOptions, lock: Lock | None) -> Gpu | None:
    """Returns the GPU that the user names, else the one that the lock was made for, else the one that is here."""
    if options.is_automatic and lock:
        return lock.target
    if options.is_automatic and options.on_cluster:
        raise InputError("--ray cannot detect the cluster's card from here.", "Name it with --gpu, or give none.")
    return named_gpu(options)


def gpu_to_run_on(target: Gpu | None, options: GpuOptions, progress: Progress) -> Gpu | None:
    """Returns the GPU that trials will really get. If the target is not here, it refuses before any download."""
    if not target:
        return None
    if not target.capability:
        if has_directx():
            return target
        progress.note(f"TensorFlow reaches {target} only through DirectML under WSL2, so this runs on the CPU.")
        return None
    if options.on_cluster:
        return target
    here = detect_gpu()
    if here and here.capability and (options.is_automatic or here.capability == target.capability):
        return replace(here, driver=options.driver or here.driver)
    raise InputError(
        f"The target is {target}, and this machine has {here or 'no NVIDIA GPU'}.",
        "Add --gpu none to run on the CPU. `render`, `build`, `verify` and `publish` work without the card.",
    )
