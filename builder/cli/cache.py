"""`envbuild cache`"""

import datetime

from builder.cli.options import Options
from builder.cli.output import say, say_json, say_table
from builder.cli.session import Session
from builder.files import human_size
from builder.runtime.store import remove_tree


def show(*, as_json: bool) -> None:
    store = Session(Options()).store
    in_use, recommended = store.in_use(), store.recommended()
    rows = [
        {
            "name": entry.image or entry.name,
            "label": entry.label,
            "bytes": entry.size,
            "used": str(datetime.date.fromtimestamp(entry.used)),
            "kept": "in use" if entry.name in in_use else "recommended" if entry.name in recommended else "",
        }
        for entry in store.entries()[::-1]
    ]
    total = sum(entry.size for entry in store.entries())
    if as_json:
        return say_json({"path": str(store.root), "bytes": total, "budget": store.budget(), "entries": rows})
    if rows:
        table = [(row["label"], human_size(int(str(row["bytes"]))), row["used"], row["kept"]) for row in rows]
        say_table([("what", "size", "last used", ""), *table])
    return say(f"{human_size(total)} of a budget of {human_size(store.budget())}, in {store.root}.")


def prune(*, everything: bool, as_json: bool) -> None:
    store = Session(Options()).store
    dropped = store.prune(0, keep=() if everything else store.recommended())
    if everything and not store.in_use():
        remove_tree(store.metadata)
    freed = sum(entry.size for entry in dropped)
    if as_json:
        return say_json({"removed": [entry.image or entry.name for entry in dropped], "bytes": freed})
    return say(f"Freed {human_size(freed)}; {len(store.entries())} entries are left.")
