"""Making Ctrl-C, and a request to terminate, end the command wherever it is."""

import ctypes
import signal
import sys
import threading
from collections.abc import Callable
from ctypes import wintypes
from typing import NoReturn

_SECONDS_TO_RESPOND = 2
_has_responded = threading.Event()
_console_handlers: list[object] = []
"""The callbacks that Windows may call for as long as the process runs, kept here so that Python does not free them."""


def raise_on_interrupt(*, when_stuck: Callable[[], object]) -> None:
    """Makes SIGINT, SIGTERM and Windows' SIGBREAK raise KeyboardInterrupt.

    On Windows, Python raises that only once the main thread's wait has ended, and a stalled download may never end.
    Then `when_stuck` is called in another thread, and must end the process. envbuild is made to survive being killed.
    """
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, _interrupt)

        @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)  # type: ignore[untyped-decorator]
        def on_console_event(_event: int) -> bool:
            # Windows calls this in a new thread, and then goes on to Python's own handler.
            _has_responded.clear()
            threading.Thread(target=_watch_for_a_response, args=[when_stuck], daemon=True).start()
            return False

        _console_handlers.append(on_console_event)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(on_console_event, True)


def _interrupt(_number: int, _frame: object) -> NoReturn:
    _has_responded.set()
    raise KeyboardInterrupt


def _watch_for_a_response(when_stuck: Callable[[], object]) -> None:
    """Calls `when_stuck` unless the main thread handles the signal in time."""
    is_ours = signal.getsignal(signal.SIGINT) is _interrupt  # `exec` leaves Ctrl-C to the user's command.
    if is_ours and not _has_responded.wait(_SECONDS_TO_RESPOND):
        when_stuck()
