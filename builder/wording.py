"""Small pieces of the sentences that users read."""

from collections.abc import Sequence


def some_of(names: Sequence[str], *, most: int) -> str:
    """Lists the first names, and says how many more there are."""
    shown = ", ".join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most} more"
