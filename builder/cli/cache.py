"""`envbuild cache` and `envbuild cache prune`: print what the store holds, or what was removed from it."""

import datetime
from collections.abc import Iterable

from builder.cli.output import say, say_json, say_table
from builder.cli.terminal import on_terminal
from builder.commands import cache
from builder.model.wording import human_size
from builder.store.store import Entry, Pruned, Usage


def cache_command(*, as_json: bool) -> None:
    with on_terminal():
        usage, volume = cache.usage()
    if as_json:
        in_volume = {"name": volume.name, **_usage_as_json(volume.found)} if volume else None
        say_json({"path": str(usage.path), **_usage_as_json(usage), "volume": in_volume})
        return
    _show(usage, place=str(usage.path))
    if volume:
        say("")
        _show(volume.found, place=f"the Docker volume {volume.name}")


def prune_command(*, everything: bool, as_json: bool) -> None:
    with on_terminal():
        pruned, volume = cache.prune(everything=everything)
    if as_json:
        in_volume = {"name": volume.name, **_pruned_as_json(volume.found)} if volume else None
        say_json({**_pruned_as_json(pruned), "volume": in_volume})
        return
    say(f"Freed {human_size(_total(pruned.dropped))}; {len(pruned.left)} entries are left.")
    if volume:
        freed = human_size(_total(volume.found.dropped))
        say(f"Freed {freed} in the Docker volume {volume.name}; {len(volume.found.left)} entries are left there.")


def _show(usage: Usage, *, place: str) -> None:
    if usage.entries:
        table = [("what", "size", "last used", "")]
        for entry in usage.entries:
            table.append((entry.label, human_size(entry.size), _last_used(entry), _why_kept(entry, usage)))
        say_table(table)
    say(f"{human_size(_total(usage.entries))} of a budget of {human_size(usage.budget)}, in {place}.")


def _usage_as_json(usage: Usage) -> dict[str, object]:
    entries = [_entry_as_json(entry, usage) for entry in usage.entries]
    return {"bytes": _total(usage.entries), "budget": usage.budget, "entries": entries}


def _pruned_as_json(pruned: Pruned) -> dict[str, object]:
    return {"removed": [_name(entry) for entry in pruned.dropped], "bytes": _total(pruned.dropped)}


def _entry_as_json(entry: Entry, usage: Usage) -> dict[str, object]:
    return {
        "name": _name(entry),
        "label": entry.label,
        "bytes": entry.size,
        "used": _last_used(entry),
        "kept": _why_kept(entry, usage),
    }


def _total(entries: Iterable[Entry]) -> int:
    return sum(entry.size for entry in entries)


def _name(entry: Entry) -> str:
    return entry.image or entry.name


def _last_used(entry: Entry) -> str:
    return datetime.date.fromtimestamp(entry.used).isoformat()


def _why_kept(entry: Entry, usage: Usage) -> str:
    if entry.name in usage.in_use:
        return "in use"
    if entry.name in usage.recommended:
        return "recommended"
    return ""
