"""Small pieces of the sentences that users read."""

from collections.abc import Sequence


def some_of(names: Sequence[str], *, most: int) -> str:
    """Lists the first names, and says how many more there are."""
    shown = ", ".join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most} more"


def human_size(size: float) -> str:
    """Returns a number of bytes in gigabytes or megabytes."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB"
