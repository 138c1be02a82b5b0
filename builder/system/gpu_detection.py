"""Finding the GPU of this machine."""

import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from builder.model.errors import Fault
from builder.model.gpu import Gpu
from builder.system import host, resources, subprocesses

DRIVER_SCRIPT = resources.PROBE / "scripts" / "driver.py"
DRIVER_HINT = "Run `envbuild doctor` for the fix, or go on without the card with --gpu none."
_MEANING_NO_CARD = ("CUDA_ERROR_NO_DEVICE", "CUDA_ERROR_STUB_LIBRARY")
_DISCRETE_CARD = re.compile(r"^.*(Radeon.*\b(RX|R9|Pro|VII)\b|Intel.*\bArc\b).*$", re.MULTILINE)


@dataclass(frozen=True)
class Device:
    name: str
    capability: int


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


def detect_gpu() -> Gpu | None:
    """Asks the driver's library, since that is what TensorFlow uses and an older nvidia-smi gives no architecture."""
    output = subprocesses.output(sys.executable, "-I", "-S", str(DRIVER_SCRIPT))
    try:
        driver = read_driver_report(output)
    except ValueError:
        raise Fault("The NVIDIA driver crashed or hung when asked for its devices.", DRIVER_HINT) from None
    if driver.error and driver.error not in _MEANING_NO_CARD:
        raise Fault(f"The NVIDIA driver is installed and does not start: cuInit gave {driver.error}.", DRIVER_HINT)
    if not driver.devices:
        return _directx_card()
    first = driver.devices[0]
    return Gpu(
        first.name,
        first.capability,
        driver=_driver_version(),
        windows_driver=host.has_windows_driver(),
        driver_cuda=driver.cuda,
        count=driver.devices.count(first),
    )


def has_directx() -> bool:
    return host.is_wsl() and Path("/dev/dxg").exists()


def _driver_version() -> str | None:
    program = shutil.which("nvidia-smi") or f"{host.WSL_LIBRARIES}/nvidia-smi"
    output = subprocesses.output(program, "--query-gpu=driver_version", "--format=csv,noheader")
    found = re.match(r"\d+(\.\d+)+", output)
    return found[0] if found else None


def _directx_card() -> Gpu | None:
    """Integrated graphics are passed over: DirectML on them is a poor default, and --gpu can still name one."""
    if not has_directx():
        return None
    names = subprocesses.output(*host.POWERSHELL, "(Get-CimInstance Win32_VideoController).Name")
    found = _DISCRETE_CARD.search(names)
    return Gpu(found[0].strip(), None) if found else None
