"""Which processes have kernels running, as NVIDIA's management library tells.

A script that waits for the GPU usually spins, but it may sleep, and then it looks idle in /proc. Where the library is
missing or does not report by process, no process is ever listed.
"""

import _thread
import contextlib
import ctypes
import time
from typing import Any, Set

INTERVAL = 0.5
RECENT_SECONDS = 2
"""The driver takes a sample once a second at the least."""
MOST_SAMPLES = 1024


class _Sample(ctypes.Structure):
    """nvmlProcessUtilizationSample_t. Its last four fields are percentages of the time."""

    _fields_ = (
        ("pid", ctypes.c_uint),
        ("microseconds", ctypes.c_ulonglong),
        ("kernels", ctypes.c_uint),
        ("memory", ctypes.c_uint),
        ("encoder", ctypes.c_uint),
        ("decoder", ctypes.c_uint),
    )


class GpuActivity:
    def __init__(self) -> None:
        self._latest: Set[int] = set()
        self._is_asking = False

    def working_processes(self) -> Set[int]:
        """Returns the ids that the driver last gave. The first call starts to ask it."""
        # It is asked in a thread, since a broken driver can hang.
        if not self._is_asking:
            self._is_asking = True
            _thread.start_new_thread(self._ask, ())
        return self._latest

    def _ask(self) -> None:
        with contextlib.suppress(OSError, AttributeError):  # The library is missing, or too old.
            library = ctypes.CDLL("libnvidia-ml.so.1")
            count = ctypes.c_uint()
            if library.nvmlInit_v2() or library.nvmlDeviceGetCount_v2(ctypes.byref(count)):
                return
            while True:
                self._latest = {pid for index in range(count.value) for pid in _working_on(library, index)}
                time.sleep(INTERVAL)


def _working_on(library: Any, index: int) -> Set[int]:
    card = ctypes.c_void_p()
    samples = (_Sample * MOST_SAMPLES)()
    count = ctypes.c_uint(MOST_SAMPLES)
    since = ctypes.c_ulonglong(int((time.time() - RECENT_SECONDS) * 10**6))
    if library.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(card)):
        return set()
    if library.nvmlDeviceGetProcessUtilization(card, samples, ctypes.byref(count), since):
        return set()
    return {sample.pid for sample in samples[: count.value] if sample.kernels}
