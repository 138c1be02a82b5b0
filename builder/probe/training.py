"""What the hooks saw, kept inside the script's process: steps, losses, empty batches and the budget."""

import _thread
import atexit
import math
import os
import sys
import time
from typing import Any, Dict, List, Optional

from . import channel

FITS_AFTER_BUDGET = 10
"""A script that calls `fit` in a loop is stopped after this many more, of one step each."""
LOSS_INTERVAL = 0.5
"""Reading a loss waits for the GPU, so a custom loop's is read only this often."""

_sleep = time.sleep


class Training:
    def __init__(self, budget: Optional[Dict[str, Any]], needs_gpu: bool) -> None:
        self.keras_calls = 0
        """It is above zero inside `fit`, `evaluate` or `train_on_batch`, which count their own steps."""
        self.optimizers: List[Any] = []
        self.in_function_since: Optional[float] = None
        self._budget = budget
        self._needs_gpu = needs_gpu
        self._steps = 0
        self._began: Optional[float] = None
        self._mark = time.monotonic()
        self._last_beat = 0.0
        self._cut_fits = 0
        self._loss_read = 0.0
        self._unread_loss: Any = None
        self._loss_was_finite = True
        self._empty_batch_seen = False
        self._listed_devices = False

    def imported(self, seconds: float) -> None:
        channel.send("imported", seconds=seconds)
        _thread.start_new_thread(self._watch_threads, ())
        atexit.register(self._finish)

    def begin(self) -> None:
        """Lists the devices when training first begins, and no sooner: scripts choose them after the import."""
        if not self._listed_devices:
            self._listed_devices = True
            config = sys.modules["tensorflow"].config.experimental
            gpus = len(config.list_physical_devices("GPU"))
            channel.send("devices", visible=len(config.get_visible_devices("GPU")))
            if self._needs_gpu and not gpus:
                self.stop("no-gpu")

    def restart_clock(self) -> None:
        self._mark = time.monotonic()

    def step(self, count: int = 1) -> None:
        now = time.monotonic()
        self._began = self._began or now
        self._steps += count
        channel.send("step", count=count, seconds=round((now - self._mark) / count, 6))
        self._mark = now

    def loop_step(self, count: int = 1) -> None:
        """A loop of the user's own has no clean way out, so it ends where the budget does."""
        self.step(count)
        if self.budget_is_spent():
            self._read_loss()
            self.stop("budget")

    def beat(self) -> None:
        """Reports work that is not a training step, but shows that the script is alive."""
        now = time.monotonic()
        if now - self._last_beat > 0.2:
            self._last_beat = now
            channel.send("beat")

    def budget_is_spent(self) -> bool:
        if not self._budget or self._began is None:
            return False
        seconds = time.monotonic() - self._began
        limit = self._budget["at_most_seconds"]
        enough = self._steps >= self._budget["steps"] and seconds >= self._budget["at_least_seconds"]
        return bool(enough or (limit and seconds >= limit))

    def cut_fit(self) -> None:
        self._cut_fits += 1
        channel.send("cut")
        if self._cut_fits > FITS_AFTER_BUDGET:
            self.stop("budget")

    def loss(self, value: Any, now: bool = True) -> None:
        self._unread_loss = value
        if now or time.monotonic() - self._loss_read > LOSS_INTERVAL:
            self._read_loss()

    def batch(self, data: Any, maker: Optional[channel.Stack] = None) -> None:
        if not self._empty_batch_seen:
            shape = _first_shape(data)
            if shape and shape[0] == 0:
                self._empty_batch_seen = True
                channel.send("empty_batch", shape=list(shape), stack=channel.stack() + (maker or []))

    def stop(self, why: str) -> None:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        channel.send("stop", why=why)
        os._exit(0)

    def _read_loss(self) -> None:
        value, self._unread_loss = self._unread_loss, None
        self._loss_read = time.monotonic()
        number = _first_number(value)
        if number is not None and math.isfinite(number) != self._loss_was_finite:
            self._loss_was_finite = math.isfinite(number)
            channel.send("loss", finite=self._loss_was_finite, value=str(number), stack=channel.stack())

    def _finish(self) -> None:
        self._read_loss()
        if self._needs_gpu:
            self.begin()

    def _watch_threads(self) -> None:
        """Runs in a thread of its own, and has two tasks.

        It sends the stacks ahead of time, since a native stack overflow leaves no room to write them. It also counts
        the steps of a loop that runs inside a single tf.function.
        """
        counted = None
        sent = None
        while True:
            _sleep(0.5)
            frames = sys._current_frames()
            del frames[_thread.get_ident()]
            stacks = [channel.stack(frame) for frame in frames.values()]
            del frames  # They hold the script's tensors alive.
            if stacks != sent:
                channel.send("snapshot", stacks=stacks)
                sent = stacks
            since = self.in_function_since
            total = self._iterations() if since and time.monotonic() - since > 1 else None
            if total is not None and counted is not None and total - counted > 1:
                self.loop_step(total - counted)
            counted = total

    def _iterations(self) -> Optional[int]:
        try:
            return max(int(optimizer.iterations.numpy()) for optimizer in self.optimizers)
        except Exception:  # None yet, or still being traced.
            return None


def _first_shape(data: Any) -> Any:
    """Returns the first array's shape, if it has a batch axis and features. A flat empty array is often intended."""
    while isinstance(data, (tuple, list, dict)) and data:
        data = next(iter(data.values() if isinstance(data, dict) else data))
    if not (hasattr(data, "__array_interface__") or type(data).__name__ == "EagerTensor"):
        return None
    shape = tuple(getattr(data, "shape", ()))
    return shape if len(shape) > 1 else None


def _first_number(value: Any) -> Optional[float]:
    if isinstance(value, dict):
        return _first_number(value.get("loss"))
    if isinstance(value, (tuple, list)):
        return _first_number(value[0]) if value else None
    try:
        return float(value.numpy().sum() if hasattr(value, "numpy") else value)
    except Exception:  # Whatever it is, it is not a loss.
        return None
