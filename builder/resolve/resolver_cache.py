"""Keeping locks and the indexes' results on disk, so that the same question needs no network and gets one result.

A question is any JSON-like value that holds all that its result depends on.
"""

import datetime
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from builder import __version__
from builder.index.settings.uv import NO_INDEX
from builder.index.uv import Uv
from builder.model.errors import Fault, Unbuildable
from builder.model.fingerprint import fingerprint
from builder.model.formats.lock import lock_text, parse_lock
from builder.model.lock import Lock
from builder.redaction import url_variables
from builder.system import progress
from builder.system.files import NotCached, read_cached_value, write_cached_value

T = TypeVar("T")

_INDEX_VARIABLES = (
    "UV_DEFAULT_INDEX",
    "UV_EXTRA_INDEX_URL",
    "UV_INDEX",
    "UV_INDEX_STRATEGY",
    "UV_FIND_LINKS",
    "CONDA_CHANNEL_ALIAS",
    NO_INDEX,
)


@dataclass(frozen=True)
class Locked:
    """A lock as the cache keeps it."""

    lock: Lock
    dropped: str | None = None
    """Why the date was not honoured, in words for the user. None if it was."""
    lifetime: datetime.timedelta | None = None
    """How long the lock may be reused. None if the same question can never have another result."""


@dataclass(frozen=True)
class _Stored:
    lock: str
    dropped: str | None
    lifetime: datetime.timedelta | None


@dataclass(frozen=True, kw_only=True)
class ResolverCache:
    folder: Path
    uv: Uv
    """The source of the index settings. They are part of every question, since another index may answer differently."""
    own_packages: Sequence[str]
    """The project's own packages. They are left out of every lock, so they are part of every question for one."""
    refresh: bool
    """Whether to ignore all that is stored. The new results then replace the old."""

    def todays_result(self, question: object, shape: type[T], ask: Callable[[], T]) -> T:
        """Returns the result that was stored today, and calls `ask` if there is none. `shape` is the result's type."""
        path = self._path_for("answers", [question, datetime.date.today()])
        with suppress(NotCached):
            return self._read(path, shape)
        result = ask()
        write_cached_value(path, result)
        return result

    def lock(self, question: object, make: Callable[[], Locked]) -> Locked:
        """Returns the stored lock, and calls `make` only if there is none or it has expired.

        An expired lock still serves while the index cannot be reached.
        """
        question = [question, __version__, self.own_packages]
        path = self._path_for("locks", question)
        stored = None
        with suppress(NotCached):
            stored = self._read(path, _Stored)
        if not stored:
            return self._make(path, make)
        earlier = Locked(parse_lock(stored.lock, str(path)), stored.dropped, stored.lifetime)
        made_at = path.stat().st_mtime
        if not earlier.lifetime or time.time() - made_at < earlier.lifetime.total_seconds():
            return earlier
        try:
            return self._make(self._path_for_new_result("locks", question), make)
        except Fault as fault:
            day = datetime.date.fromtimestamp(made_at)
            progress.note(f"Taking the versions that were resolved on {day}. {fault.message}")
            return earlier

    def _make(self, path: Path, make: Callable[[], Locked]) -> Locked:
        """Calls `make` and stores its lock.

        A refusal is stored for the day only: the index may gain what is missing.
        """
        refusal_file = path.with_suffix(f".{datetime.date.today()}")
        with suppress(NotCached):
            message, hint = self._read(refusal_file, tuple[str, str])
            raise Unbuildable(message, hint)
        try:
            locked = make()
        except Unbuildable as refusal:
            write_cached_value(refusal_file, [refusal.message, refusal.hint])
            raise
        write_cached_value(path, _Stored(lock_text(locked.lock), locked.dropped, locked.lifetime))
        return locked

    def _path_for(self, kind: str, question: object) -> Path:
        """Returns the path of the result that was stored with all indexes working, or else that for a new result."""
        path = self._path(kind, question, dead=[])
        with suppress(NotCached):
            self._read(path, object)
            return path
        return self._path_for_new_result(kind, question)

    def _path_for_new_result(self, kind: str, question: object) -> Path:
        """Returns the path for a result that is found now, and tells the user of the dead indexes.

        The path depends on those, so that a result found without an extra index is not used once that is back.
        """
        self.uv.indexes.announce_dead()
        return self._path(kind, question, dead=list(self.uv.indexes.dead()))

    def _path(self, kind: str, question: object, *, dead: list[str]) -> Path:
        settings = [self.uv.variables.get(name) for name in _INDEX_VARIABLES]
        # What was refused with one token may be granted with the next.
        tokens = [url_variables.written_out.get(name) for name in url_variables.names_in([str(question)])]
        return self.folder / kind / fingerprint([question, settings, dead, *tokens])

    def _read(self, path: Path, shape: type[T]) -> T:
        if self.refresh:
            raise NotCached
        return read_cached_value(path, shape)
