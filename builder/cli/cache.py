"""`envbuild cache` and `envbuild cache prune`"""

import datetime

from builder.cli.output import say, say_json, say_table
from builder.commands import cache
from builder.model.wording import human_size
from builder.store.store import Entry


def cache_command(*, as_json: bool) -> None:
    usage = cache.usage()
    total = sum(entry.size for entry in usage.entries)
    if as_json:
        entries = [_as_json(entry, usage) for entry in usage.entries]
        say_json({"path": str(usage.path), "bytes": total, "budget": usage.budget, "entries": entries})
        return
    if usage.entries:
        table = [("what", "size", "last used", "")]
        for entry in usage.entries:
            table.append((entry.label, human_size(entry.size), _last_used(entry), _why_kept(entry, usage)))
        say_table(table)
    say(f"{human_size(total)} of a budget of {human_size(usage.budget)}, in {usage.path}.")


def prune_command(*, everything: bool, as_json: bool) -> None:
    pruned = cache.prune(everything=everything)
    freed = sum(entry.size for entry in pruned.dropped)
    if as_json:
        say_json({"removed": [_name(entry) for entry in pruned.dropped], "bytes": freed})
    else:
        say(f"Freed {human_size(freed)}; {len(pruned.left)} entries are left.")


def _as_json(entry: Entry, usage: cache.Usage) -> dict[str, object]:
    return {
        "name": _name(entry),
        "label": entry.label,
        "bytes": entry.size,
        "used": _last_used(entry),
        "kept": _why_kept(entry, usage),
    }


def _name(entry: Entry) -> str:
    return entry.image or entry.name


def _last_used(entry: Entry) -> str:
    return datetime.date.fromtimestamp(entry.used).isoformat()


def _why_kept(entry: Entry, usage: cache.Usage) -> str:
    if entry.name in usage.in_use:
        return "in use"
    if entry.name in usage.recommended:
        return "recommended"
    return ""
