"""Recording this machine. Nothing is changed, and nothing is judged."""

import os
import platform
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import docker.auth
import docker.context.config
import psutil
from docker.types import Mount

from builder.doctor.active_tensorflow import examine_active
from builder.doctor.machine import Docker, Machine, System
from builder.model.errors import Fault
from builder.model.gpu import Gpu
from builder.system import host, subprocesses
from builder.system.disk_space import free_bytes, on_windows_drive
from builder.system.engine import HELPER_ERRORS, Engine
from builder.system.gpu_detection import DRIVER_SCRIPT, detect_gpu, read_driver_report

# A slim image has no Python, and nothing else in it can call a C function.
_WITH_PYTHON = 'command -v python3 || { apt-get update && apt-get install --yes python3; } >&2; python3 -c "$0"'
_AVX_FEATURE = 39


def examine(store: Path, base_image: str) -> Machine:
    store.mkdir(parents=True, exist_ok=True)
    machine = Machine(
        system=_system(),
        architecture=platform.machine().lower(),
        avx=_has_avx(),
        memory=psutil.virtual_memory().total,
        free_disk=free_bytes(store),
    )
    if host.is_wsl():
        machine = _with_wsl_details(machine, store)
    try:
        machine = replace(machine, gpu=detect_gpu())
    except Fault as fault:
        machine = replace(machine, driver_problem=fault.message)
    try:
        machine = replace(machine, docker=_docker(Engine(), base_image, machine.gpu))
    except Fault as fault:
        machine = replace(machine, docker_problem=f"{fault.message} {fault.hint}")
    return replace(machine, active=examine_active())


def ask_driver_in_container(
    engine: Engine, image: str, *, gpu: bool = True, mounts: Sequence[Mount] = ()
) -> tuple[bool | None, str]:
    """Tells whether cuInit works in a container, or gives None if it could not be called, and says what happened.

    `docker info` cannot tell, since --gpus needs no runtime that it would list.
    """
    script = DRIVER_SCRIPT.read_text(encoding="utf-8")
    try:
        output = engine.run_briefly(image, ["sh", "-c", _WITH_PYTHON, script], gpu=gpu, mounts=mounts, network=True)
    except Fault as fault:
        return False, fault.message
    json_lines = [line for line in output.splitlines() if line.startswith("{")]
    if not json_lines:
        return None, "a container starts with the GPU, but could not install Python to call cuInit"
    driver = read_driver_report(json_lines[0])
    if driver.devices:
        return True, f"cuInit lists {driver.devices[0].name}"
    if driver.error:
        return False, f"cuInit gave {driver.error}"
    return False, "the container has no libcuda.so.1"


def _system() -> System:
    if host.is_wsl():
        return System.WSL2
    if sys.platform == "win32":
        return System.WINDOWS
    if sys.platform == "darwin":
        return System.MACOS
    return System.LINUX


def _with_wsl_details(machine: Machine, store: Path) -> Machine:
    query = "(Get-CimInstance Win32_ComputerSystem).TotalPhysicalMemory"
    total = subprocesses.output(*host.POWERSHELL, query).strip()
    linux_drivers = Path("/usr/lib/x86_64-linux-gnu").glob("libcuda.so*")
    return replace(
        machine,
        windows_memory=int(total) if total.isdigit() else None,
        linux_driver_files=sorted(str(path) for path in linux_drivers),
        on_windows_drive=[str(path) for path in (Path.cwd(), store) if on_windows_drive(path)],
    )


def _docker(engine: Engine, base_image: str, gpu: Gpu | None) -> Docker:
    context = os.environ.get("DOCKER_CONTEXT") or docker.context.config.get_current_context_name()
    found = Docker(
        context=os.environ.get("DOCKER_HOST") or f"context {context}",
        version=engine.info["ServerVersion"],
        desktop=engine.is_desktop,
        linux=engine.info["OSType"] == "linux",
    )
    try:
        docker.auth.load_config().get_all_credentials()  # type: ignore[no-untyped-call]
    except HELPER_ERRORS as error:
        found = replace(found, helper_problem=str(error))
    try:
        engine.fetch(base_image)
    except Fault as fault:
        return replace(found, base_image_problem=fault.message)
    if not (gpu and gpu.capability):
        return found
    works, detail = ask_driver_in_container(engine, base_image)
    return replace(found, gpu_works=works, gpu_detail=detail)


def _has_avx() -> bool | None:
    """Returns None on a system that does not say."""
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.kernel32.IsProcessorFeaturePresent(_AVX_FEATURE))
    flags = Path("/proc/cpuinfo")
    return "avx" in flags.read_text().split() if flags.exists() else None
