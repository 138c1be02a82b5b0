"""The environment that a bisect recommended, which the other commands go on to use."""

from dataclasses import dataclass

from builder.model.lock import Lock


@dataclass(frozen=True, kw_only=True)
class Answer:
    """Beside the lock, it keeps what the bisect was given, to tell when the answer is out of date."""

    lock: Lock
    script: str | None = None
    """The script's path, as seen from the results folder."""
    requirements: str | None = None
    """The path that was given with -r, as seen from the results folder."""
    as_of: str | None = None
    requested: tuple[str, ...] | None = None
    """What the project's files asked for then. None means that only the lock's own record of it is known."""
    notebook_installs: tuple[str, ...] = ()
    project_lock: str | None = None
    """A fingerprint of the versions in the project's own lock at the time, if it had one."""
