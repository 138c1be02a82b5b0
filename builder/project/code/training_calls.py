"""Finding out from the source whether a program trains, and which `except` blocks stand around its training.

Functions are followed by their names alone, across all the program's files.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from builder.project.code.outline import APPLIES_GRADIENTS, FITS_A_MODEL, FITS_SOMETHING, TRAINS, Outline


@dataclass(frozen=True, kw_only=True)
class Guard:
    """An `except` block or a `with suppress(...)` around training. The probe reads each field by its name."""

    file: str
    """The end of the file's path."""
    line: int
    """The first line inside the block."""
    suppresses_until: int | None = None
    """It is set for a `with suppress(...)`, to that block's last line."""
    tries_again: bool
    """The script may train in another way after the error, so the error need not mean that it has failed."""


@dataclass(frozen=True)
class TrainingCalls:
    present: bool = False
    """The program has a call that trains, of a kind whose steps a trial counts."""
    guards: tuple[Guard, ...] = ()
    functions: tuple[str, ...] = ()
    """The names of the program's functions that train, themselves or through others."""


def training_calls(outlines: Mapping[Path, Outline]) -> TrainingCalls:
    sure_names = _names_that_train(outlines.values(), doubtful_fits=False)
    training_names = _names_that_train(outlines.values(), doubtful_fits=True)
    guards = []
    for file, outline in outlines.items():
        for handler in outline.handlers:
            if handler.guarded_calls & training_names:
                guard = Guard(
                    file="/".join(file.parts[-2:]),
                    line=handler.line,
                    suppresses_until=handler.suppresses_until,
                    tries_again=handler.is_one_attempt or bool(handler.calls_after_error & training_names),
                )
                guards.append(guard)
    present = any(outline.top_level_calls & sure_names for outline in outlines.values())
    return TrainingCalls(present, tuple(guards), functions=tuple(sorted(filter(str.isidentifier, training_names))))


def _names_that_train(outlines: Iterable[Outline], *, doubtful_fits: bool) -> set[str]:
    """Returns the names of the functions that train, themselves or through others."""
    callers: dict[str, set[str]] = {}
    all_calls: set[str] = set()
    for outline in outlines:
        all_calls |= outline.top_level_calls
        for function, calls in outline.calls_by_function.items():
            all_calls |= calls
            for call in calls:
                callers.setdefault(call, set()).add(function)

    pending = [TRAINS]
    if "compile" in all_calls:
        pending.append(FITS_A_MODEL)
    if doubtful_fits and all_calls & {"compile", "load_model"}:
        pending += [FITS_A_MODEL, FITS_SOMETHING]
    if "GradientTape" in all_calls:  # Without one it is TensorFlow 1's style, whose steps are not counted.
        pending.append(APPLIES_GRADIENTS)
    found: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending += callers.get(name, ())
    return found
