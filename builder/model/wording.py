"""Small pieces of the sentences that users read."""

from collections.abc import Sequence


def some_of(names: Sequence[str], *, most: int) -> str:
    """Lists the first names, and says how many more there are."""
    shown = ", ".join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most} more"


def counted(number: int, noun: str) -> str:
    """Returns such words as "1 step" and "1,200 steps"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def human_size(size: float) -> str:
    """Returns a number of bytes in gigabytes or megabytes."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB"
