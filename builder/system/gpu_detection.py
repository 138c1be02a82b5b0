"""Finding the GPU of this machine."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from builder import resources
from builder.model.errors import Fault
from builder.model.gpu import Gpu
from builder.system import host, subprocesses

DRIVER_SCRIPT = resources.PROBE / "scripts" / "driver.py"
DRIVER_HINT = "Run `envbuild doctor` for the fix, or go on without the card with --gpu none."
VISIBLE_DEVICES = "CUDA_VISIBLE_DEVICES"
SELECTION_HINT = f"Unset {VISIBLE_DEVICES}, or have it name each card once, by a number or a UUID from `nvidia-smi -L`."
DEVICE_ORDER = "CUDA_DEVICE_ORDER"
_SECONDS_FOR_THE_DRIVER = 60
_MEANING_NO_CARD = ("CUDA_ERROR_NO_DEVICE", "CUDA_ERROR_STUB_LIBRARY")
_DISCRETE_CARD = re.compile(
    r"Radeon.*\b(RX ?\d{3,4}|R9 (M?\d{3}|Fury)|Pro|VII\b|Vega (56|64)\b|RX Vega$)|Intel.*\bArc\b.*\b[AB]\d{2,3}",
    re.IGNORECASE,
)
"""Matches the name of a discrete card. Integrated graphics have the same brands, so only the model's number tells.

Arc A770 and Radeon RX 580 are cards. Arc 140V, Radeon RX Vega 10 and Radeon 780M are parts of a processor.
"""
_ARC_IN_A_PROCESSOR = re.compile(r"\bB3\d0\b")
"""Arc B370 and B390 are numbered like cards."""


@dataclass(frozen=True)
class Device:
    name: str
    capability: int
    uuid: str | None = None
    """What CUDA_VISIBLE_DEVICES may call it, such as GPU-8932f937-... or MIG-a65afc88-..."""


@dataclass(frozen=True)
class DriverReport:
    """What probe/scripts/driver.py prints."""

    devices: list[Device]
    error: str | None
    """The error that cuInit gave."""
    cuda: str | None = None
    """The newest CUDA that the driver supports."""


def read_driver_report(text: str) -> DriverReport:
    return msgspec.json.decode(text, type=DriverReport)


def device_selection(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that choose among NVIDIA's cards. Those that are given win over envbuild's own."""
    given = {**os.environ, **variables}
    return {name: given[name] for name in (VISIBLE_DEVICES, DEVICE_ORDER) if name in given}


def ask_driver(selection: Mapping[str, str]) -> DriverReport:
    """Returns what the NVIDIA driver reports of the selected cards.

    It asks the driver's library, since that is what TensorFlow uses and an older nvidia-smi gives no architecture.
    """
    command = [sys.executable, "-I", "-S", str(DRIVER_SCRIPT)]
    try:
        done = subprocesses.run(command, env={**os.environ, **selection}, timeout=_SECONDS_FOR_THE_DRIVER)
        driver = read_driver_report(done.stdout)
    except (ValueError, subprocess.TimeoutExpired):
        raise Fault("The NVIDIA driver crashed or hung when asked for its devices.", DRIVER_HINT) from None
    names_a_card_twice = driver.error == "CUDA_ERROR_INVALID_DEVICE" and VISIBLE_DEVICES in selection
    if driver.error and driver.error not in _MEANING_NO_CARD and not names_a_card_twice:
        raise Fault(f"The NVIDIA driver is installed and does not start: cuInit gave {driver.error}.", DRIVER_HINT)
    return driver


def detect_gpu(variables: Mapping[str, str] = {}) -> Gpu | None:
    """Returns the first card that a script would see, if it is given these variables."""
    selection = device_selection(variables)
    driver = ask_driver(selection)
    if not driver.devices:
        return _directx_card()
    first = driver.devices[0]
    alike = _devices_like_the_first(driver.devices, selection)
    return Gpu(
        first.name,
        first.capability,
        driver=_driver_version(),
        windows_driver=host.has_windows_driver(),
        driver_cuda=driver.cuda,
        count=len(alike),
        devices=alike,
    )


def hiding_selection(variables: Mapping[str, str] = {}) -> str | None:
    """Returns the value of CUDA_VISIBLE_DEVICES, if that is why `detect_gpu` has found no NVIDIA card."""
    visible = device_selection(variables).get(VISIBLE_DEVICES)
    return visible if visible is not None and ask_driver({VISIBLE_DEVICES: "0"}).devices else None


def has_directx() -> bool:
    return host.is_wsl() and Path("/dev/dxg").exists()


def _devices_like_the_first(devices: list[Device], selection: Mapping[str, str]) -> tuple[str, ...]:
    """Returns what CUDA_VISIBLE_DEVICES calls each device of the same model as the first."""
    # The driver lists the devices in the order in which the user names them, and otherwise by their numbers.
    names = [str(number) for number in range(len(devices))]
    if selection.get(VISIBLE_DEVICES):
        names = [name.strip() for name in selection[VISIBLE_DEVICES].split(",")]
    alike = []
    for name, device in zip(names, devices, strict=False):
        if (device.name, device.capability) == (devices[0].name, devices[0].capability):
            alike.append(name)
    return tuple(alike)


def _driver_version() -> str | None:
    program = shutil.which("nvidia-smi") or f"{host.WSL_LIBRARIES}/nvidia-smi"
    output = subprocesses.output(program, "--query-gpu=driver_version", "--format=csv,noheader")
    found = re.match(r"\d+(\.\d+)+", output)
    return found[0] if found else None


def _directx_card() -> Gpu | None:
    """Returns the discrete card that WSL offers through DirectX, if there is one.

    Integrated graphics are passed over: DirectML on them is a poor default, and --gpu can still name one.
    """
    if not has_directx():
        return None
    names = subprocesses.output(*host.POWERSHELL, "(Get-CimInstance Win32_VideoController).Name")
    for line in names.splitlines():
        name = line.strip()
        if _DISCRETE_CARD.search(name) and not _ARC_IN_A_PROCESSOR.search(name):
            return Gpu(name, None)
    return None
