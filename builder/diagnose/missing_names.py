"""Which name an exception says is missing, and whose code asked for it."""

import re
from dataclasses import dataclass, replace
from enum import Enum

from builder.catalog.keras import public_name
from builder.diagnose.owners import is_pythons
from builder.model.logged_error import LoggedError, LoggedFrame


class Missing(Enum):
    MODULE = "module"
    NAME = "name"
    """A name in a module."""
    ATTRIBUTE = "attribute"
    """An attribute of an object."""
    KEYWORD = "keyword"
    """An argument of a function."""

    @property
    def is_of_a_module(self) -> bool:
        return self in (Missing.MODULE, Missing.NAME)


_WORDINGS = (
    # The kind of name, words that the message must hold, and the pattern.
    (Missing.MODULE, "o module named", r"[Nn]o module named '?(?P<name>\w[\w.]*)"),
    (
        Missing.NAME,
        "import name",
        r"cannot import name '?(?P<name>\w+)'?(?: from (?:partially \w+ module )?'(?P<of>[\w.]+))?",
    ),
    (Missing.NAME, "no attribute", r"module '(?P<of>[\w.]+)'(?: from '[^']*')? has no attribute '(?P<name>\w+)"),
    (Missing.NAME, "was removed", r"`(?P<of>np)\.(?P<name>\w+)` was removed"),
    (Missing.ATTRIBUTE, "no attribute", r"'(?P<of>\w+)'(?: object)? has no attribute '(?P<name>\w+)"),
    (
        Missing.KEYWORD,
        "unexpected keyword",
        r"(?:(?:(?P<class>\w+)\.)?(?P<of>\w+)\(\) )?got an unexpected keyword argument '(?P<name>\w+)",
    ),
    (Missing.KEYWORD, "not understood", r"[Kk]eyword argument not understood:\W+(?P<name>\w+)"),
    (
        Missing.KEYWORD,
        "nrecognized keyword",
        r"nrecognized keyword arguments?(?: passed to (?P<of>\w+))?:\W+(?P<name>\w+)",
    ),
    (Missing.KEYWORD, "not recognized", r"Argument\(s\) not recognized:\W+(?P<name>\w+)"),
)
_IMPORTED_FROM = re.compile(r"from (\w[\w.]*) import")
_IMPORTED_PACKAGE = re.compile(r"(?:from|import) +(\w+)[^,]*$")
_PASSES_THE_QUESTION_ON = re.compile(r"__getattr__|__getattribute__|_load$|error_handler|import_module")


@dataclass(frozen=True, kw_only=True)
class Complaint:
    kind: Missing
    name: str
    holder: str | None
    """The module, the class or the function that lacks the name, if the message tells."""
    in_class: str | None
    """The class of a function that refused a keyword. Python names it from 3.10 on."""

    @property
    def dotted(self) -> str:
        return f"{self.holder}.{self.name}" if self.holder else self.name


@dataclass(frozen=True, kw_only=True)
class MissingName:
    kind: Missing
    name: str
    """The dotted name as people write it, which starts with the module, the class or the function that lacks it."""
    asked_at: LoggedFrame | None
    """The frame that asked for it, if the log has one."""

    @property
    def package(self) -> str | None:
        """The top-level module that lacks the name. A module that is missing as a whole has none."""
        top, dot, _ = self.name.partition(".")
        return top if dot and self.kind.is_of_a_module else None


def complaint_in(message: str) -> Complaint | None:
    """Returns what the message alone says is missing."""
    message = " ".join(message.split())
    for kind, words, pattern in _WORDINGS:
        if words in message and (found := re.search(pattern, message)):
            parts = found.groupdict()
            holder = "numpy" if parts.get("of") == "np" else parts.get("of")
            return Complaint(kind=kind, name=found["name"].rstrip("."), holder=holder, in_class=parts.get("class"))
    return None


def missing_name(error: LoggedError) -> MissingName | None:
    complaint = complaint_in(error.message)
    if not complaint:
        return None
    asked_at = _asker(error)
    if complaint.kind is Missing.NAME and not complaint.holder:
        complaint = replace(complaint, holder=_imported_from(asked_at))
    if _imports_something_else(asked_at, complaint.dotted):
        asked_at = None
    return MissingName(kind=complaint.kind, name=_in_its_own_package(complaint.dotted), asked_at=asked_at)


def who_lacks_what(error: LoggedError) -> str | None:
    """Returns a sentence that names both sides, if the exception is about a name that a package lacks."""
    missing = missing_name(error)
    if not missing or not missing.package or not missing.asked_at:
        return None
    asker = missing.asked_at.owner
    if asker == missing.package:
        return f"{asker} asks for its own {missing.name}, and does not find it."
    return f"{asker or 'Your code'} asks for {missing.name}, and the {missing.package} that it imports lacks that."


def passes_the_question_on(function: str) -> bool:
    """Tells whether a library's function is of the machinery for imports, lazy attributes and error messages."""
    return bool(_PASSES_THE_QUESTION_ON.search(function))


def _asker(error: LoggedError) -> LoggedFrame | None:
    """Returns the deepest frame that does more than pass the question on."""
    for frame in reversed(error.frames):
        passes_it_on = frame.owner and passes_the_question_on(frame.function)
        if not passes_it_on and not is_pythons(frame.owner):
            return frame
    return None


def _imports_something_else(frame: LoggedFrame | None, name: str) -> bool:
    """Tells whether the frame that really asked is not in the log. Colab folds frames away, and people cut them out."""
    imported = _IMPORTED_PACKAGE.match(frame.source or "") if frame and frame.owner is None else None
    return imported is not None and imported[1] not in name and not name.startswith(("keras", "tf_keras"))


def _imported_from(frame: LoggedFrame | None) -> str | None:
    """Before Python 3.7, the message does not name the module."""
    found = _IMPORTED_FROM.match(frame.source or "") if frame else None
    return found[1] if found else None


def _in_its_own_package(name: str) -> str:
    """Returns the name as people write it. One that the message places in Keras stays there, even for `tf.keras`."""
    public = public_name(name)
    return public.removeprefix("tensorflow.") if name.startswith("keras.") else public
