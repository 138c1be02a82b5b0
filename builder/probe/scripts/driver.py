"""Prints what the NVIDIA driver says of its devices, as JSON. It is a process of its own: a broken driver can hang."""

import ctypes
import json
import sys
import uuid
from typing import Any, Dict, Optional

LIBRARIES = ["nvcuda.dll"] if sys.platform == "win32" else ["libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"]
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


def _ask_driver() -> Dict[str, Any]:
    for name in LIBRARIES:
        try:
            return _describe(ctypes.CDLL(name))
        except OSError:
            continue
    return {"error": None, "devices": []}


def _describe(driver: Any) -> Dict[str, Any]:
    def number(function: Any, *arguments: int) -> int:
        value = ctypes.c_int()
        function(ctypes.byref(value), *arguments)
        return value.value

    status = driver.cuInit(0)
    if status:
        error = ctypes.c_char_p()
        driver.cuGetErrorName(status, ctypes.byref(error))
        return {"error": (error.value or b"error %d" % status).decode(), "devices": []}
    devices = []
    for index in range(number(driver.cuDeviceGetCount)):
        device, name = number(driver.cuDeviceGet, index), ctypes.create_string_buffer(200)
        driver.cuDeviceGetName(name, len(name), device)
        major, minor = (
            number(driver.cuDeviceGetAttribute, key, device) for key in (CAPABILITY_MAJOR, CAPABILITY_MINOR)
        )
        devices.append(
            {"name": name.value.decode(), "capability": major * 10 + minor, "uuid": _uuid_of(driver, device)}
        )
    version = number(driver.cuDriverGetVersion)
    return {"error": None, "devices": devices, "cuda": "%d.%d" % (version // 1000, version % 1000 // 10)}


def _uuid_of(driver: Any, device: int) -> Optional[str]:
    """Returns the device's UUID as CUDA_VISIBLE_DEVICES takes it."""
    # For a part of a card under MIG, the older function gives the card's UUID and the newer one the part's own.
    of_card = _ask_for_uuid(driver, "cuDeviceGetUuid", device)
    own = _ask_for_uuid(driver, "cuDeviceGetUuid_v2", device)
    if not of_card:
        return None
    if own and own != of_card:
        return "MIG-%s" % own
    return "GPU-%s" % of_card


def _ask_for_uuid(driver: Any, function: str, device: int) -> Optional[uuid.UUID]:
    """Returns the UUID that this function of the driver gives, or None if the function is absent or fails."""
    answer = ctypes.create_string_buffer(16)
    if not hasattr(driver, function) or getattr(driver, function)(answer, device):
        return None
    return uuid.UUID(bytes=answer.raw)


if __name__ == "__main__":
    print(json.dumps(_ask_driver()))
