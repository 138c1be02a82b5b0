"""Keeping locks and the indexes' results on disk, so that the same question needs no network and gets one result.

A question is any JSON-like value that holds all that its result depends on.
"""

import datetime
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from builder import __version__
from builder.model.errors import Unbuildable
from builder.model.fingerprint import fingerprint
from builder.model.formats.lock import lock_text, parse_lock
from builder.model.lock import Lock
from builder.system.files import write_atomically

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class ResolverCache:
    folder: Path
    index_settings: Mapping[str, str]
    """Another index may answer differently, so these are part of every question."""
    own_packages: Sequence[str]
    """These are left out of every lock, so they are part of every question for one."""
    refresh: bool
    """With it, nothing that is stored is used, and the new results replace the old."""

    def result(self, question: object, shape: type[T], ask: Callable[[], T]) -> T:
        """Returns the stored result, and calls `ask` only if there is none. `shape` is the result's type."""
        path = self.folder / "answers" / fingerprint([question, self.index_settings])
        if not self._has(path):
            write_atomically(path, json.dumps(msgspec.to_builtins(ask())))
        return msgspec.json.decode(path.read_bytes(), type=shape)

    def todays_result(self, question: object, shape: type[T], ask: Callable[[], T]) -> T:
        """Works like `result`, and asks again each day."""
        return self.result([question, datetime.date.today()], shape, ask)

    def lock(self, question: object, make: Callable[[], Lock]) -> Lock:
        """Returns the stored lock, and calls `make` only if there is none.

        If `make` refuses, that is stored too, but for the day only: the index may gain what was missing.
        """
        index = self.index_settings.get("UV_DEFAULT_INDEX")
        lock_file = self.folder / "locks" / fingerprint([question, __version__, index, self.own_packages])
        refusal_file = lock_file.with_suffix(f".{datetime.date.today()}")
        if self._has(lock_file):
            return parse_lock(lock_file.read_text(encoding="utf-8"), str(lock_file))
        if self._has(refusal_file):
            message, hint = json.loads(refusal_file.read_text(encoding="utf-8"))
            raise Unbuildable(message, hint)
        try:
            lock = make()
        except Unbuildable as refusal:
            write_atomically(refusal_file, json.dumps([refusal.message, refusal.hint]))
            raise
        write_atomically(lock_file, lock_text(lock))
        return lock

    def _has(self, path: Path) -> bool:
        return not self.refresh and path.exists()
