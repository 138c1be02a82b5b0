"""Finding the GPU of this machine."""

import json
import re
import shutil
import sys
from pathlib import Path

from builder.model.errors import Fault
from builder.model.gpu import Gpu
from builder.system import host, resources, subprocesses

DRIVER_HINT = "Run `envbuild doctor` for the fix, or go on without the card with --gpu none."
_DISCRETE_CARD = re.compile(r"^.*(Radeon.*\b(RX|R9|Pro|VII)\b|Intel.*\bArc\b).*$", re.MULTILINE)


def detect_gpu() -> Gpu | None:
    """The driver library is asked first: it is what TensorFlow uses, and older nvidia-smi gives no architecture."""
    try:
        answer = json.loads(
            subprocesses.output(sys.executable, "-I", "-S", str(resources.PROBE / "scripts" / "driver.py"))
        )
    except ValueError:
        raise Fault("The NVIDIA driver crashed or hung when asked for its devices.", DRIVER_HINT) from None
    if answer["error"] not in (None, "CUDA_ERROR_NO_DEVICE", "CUDA_ERROR_STUB_LIBRARY"):
        raise Fault(f"The NVIDIA driver is installed and does not start: cuInit gave {answer['error']}.", DRIVER_HINT)
    if not answer["devices"]:
        return _directx_card()
    first = answer["devices"][0]
    return Gpu(
        first["name"],
        first["capability"],
        driver=_driver_version(),
        windows_driver=host.has_windows_driver(),
        driver_cuda=answer["cuda"],
        count=answer["devices"].count(first),
    )


def has_directx() -> bool:
    return host.is_wsl() and Path("/dev/dxg").exists()


def _driver_version() -> str | None:
    program = shutil.which("nvidia-smi") or f"{host.WSL_LIBRARIES}/nvidia-smi"
    found = re.match(
        r"\d+(\.\d+)+", subprocesses.output(program, "--query-gpu=driver_version", "--format=csv,noheader")
    )
    return found[0] if found else None


def _directx_card() -> Gpu | None:
    """Integrated graphics are passed over: DirectML on them is a poor default, and --gpu can still name one."""
    if not has_directx():
        return None
    names = subprocesses.output(*host.POWERSHELL, "(Get-CimInstance Win32_VideoController).Name")
    found = _DISCRETE_CARD.search(names)
    return Gpu(found[0].strip(), None) if found else None
