"""Which GPU an environment is made for.

`variables` are always those that the user gives with --env, which may choose among the cards.
"""

from collections.abc import Mapping
from dataclasses import replace

from builder.catalog.gpus import find_gpu
from builder.model.errors import InputError
from builder.model.gpu import Gpu
from builder.model.lock import Lock
from builder.model.options import AUTO, GpuOptions
from builder.system import host, progress
from builder.system.gpu_detection import (
    SELECTION_HINT,
    VISIBLE_DEVICES,
    detect_gpu,
    device_selection,
    has_directx,
    hiding_selection,
)


def named_gpu(options: GpuOptions, variables: Mapping[str, str] = {}) -> Gpu | None:
    """Returns the GPU that --gpu and --driver mean, or None for the CPU."""
    name = options.card.strip().lower()
    if name in ("none", "cpu"):
        return None
    gpu = detect_gpu(variables) if name == AUTO else find_gpu(options.card)
    is_hidden_on_purpose = device_selection(variables).get(VISIBLE_DEVICES) in ("", "-1")
    if not gpu and not is_hidden_on_purpose and (hiding := hiding_selection(variables)):
        progress.note(f"{VISIBLE_DEVICES}={hiding} shows no card, so this is for the CPU. {SELECTION_HINT}")
    if gpu and options.driver:
        return replace(gpu, driver=options.driver, windows_driver=host.has_windows_driver())
    return gpu


def target_gpu(options: GpuOptions, lock: Lock | None, variables: Mapping[str, str]) -> Gpu | None:
    """Returns the GPU that the user names, else the one that the lock was made for, else the one that is here."""
    if options.is_automatic and lock:
        return lock.target
    if options.is_automatic and options.on_cluster:
        raise InputError("--ray cannot detect the cluster's card from here.", "Name it with --gpu, or give none.")
    return named_gpu(options, variables)


def gpu_to_run_on(target: Gpu | None, options: GpuOptions, variables: Mapping[str, str]) -> Gpu | None:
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
    here = detect_gpu(variables)
    if here and here.capability and (options.is_automatic or here.capability == target.capability):
        return replace(here, driver=options.driver or here.driver)
    found = f"this machine has {here or 'no NVIDIA GPU'}"
    visible = device_selection(variables).get(VISIBLE_DEVICES)
    if visible is not None:
        found = f"with {VISIBLE_DEVICES}={visible} {found}"
    raise InputError(
        f"The target is {target}, and {found}.",
        "Add --gpu none to run on the CPU. `render`, `build`, `verify` and `publish` work without the card.",
    )


def devices_for_jobs(gpu: Gpu | None, jobs: int) -> list[str | None]:
    """Returns a card for each trial that may run at a time, or None where a trial needs none of its own.

    All are of one model, or a trial's outcome might depend on the card that it happened to get.
    """
    if not gpu or jobs == 1:
        return [None] * jobs
    devices: list[str | None] = list(gpu.devices[:jobs]) or [None]
    if len(devices) < jobs:
        progress.note(f"Running {len(devices)} trial(s) at a time, one to a GPU.")
    return devices
