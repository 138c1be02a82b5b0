"""What reading a package's releases has shown. None of it has been run, so it is never a verdict."""

import datetime
from dataclasses import dataclass
from enum import Enum


class Sought(Enum):
    """What was looked for in the releases."""

    NAME = "name"
    """A module or an attribute that the error says is missing."""
    KEYWORD = "keyword"
    """An argument that a function refused."""
    MESSAGE = "message"
    """The text of the error."""
    USE = "use"
    """A package's use of a name or an argument that another one lacks."""
    FUNCTION = "function"
    """The code of the functions on the traceback."""


@dataclass(frozen=True)
class Forecast:
    """Two neighbouring versions of an axis. By their source, one is free of a failure and the other has it."""

    axis: str
    good: str
    bad: str
    sought: Sought

    @property
    def is_strong(self) -> bool:
        """Whether it is based on a missing name or argument, which is the failure itself.

        A message is weaker evidence, since it may be reworded or lie in unused code.
        """
        return self.sought in (Sought.NAME, Sought.KEYWORD)


@dataclass(frozen=True)
class Excerpt:
    """A few lines of one file of a release."""

    file: str
    first_line: int = 1
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Side:
    """A release on one side of a change."""

    version: str
    date: datetime.date | None
    excerpt: Excerpt | None


@dataclass(frozen=True, kw_only=True)
class Dependent:
    """Another package, whose own code uses what changed."""

    package: str
    version: str | None
    imports: bool
    """Whether the failing line is an import."""
    newest: str | None = None
    """Its newest release, if that was read and still has the failing statement unchanged."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """The difference between two releases of a package that fits a failure."""

    package: str
    sought: Sought
    subject: str
    """The missing name, the function, or the place that raises the error."""
    keyword: str | None = None
    good: Side
    bad: Side
    is_adjacent: bool
    """Whether no release lies between the two. If some do, they could not be read."""
    changelog: str | None = None
    dependent: Dependent | None = None


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """The nearest release whose source is free of an error."""

    change: Change
    requirements: tuple[str, ...]
    """The pin, followed by whatever that release needs and does not declare."""
    pythons: tuple[str, ...] = ()
    """For a pin of the framework, the Pythons that it installs on."""
