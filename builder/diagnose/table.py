"""envs/causes.yaml as typed values. The file's own header says how its patterns are matched."""

from functools import cache

import msgspec

from builder.model.diagnosis import Rule, Switch
from builder.system import resources


class HarmlessLine(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A line that alarms people, and that runs which work print too."""

    text: str
    why: str


class CausesTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    causes: dict[str, Rule]
    harmless: list[HarmlessLine]
    trouble: str
    """A pattern for lines that show that something went wrong, whether or not a rule knows what."""
    switches: dict[str, Switch]
    windows_status: dict[str, str]
    signals: dict[int, str]
    docker_exits: dict[str, str]


@cache
def causes_table() -> CausesTable:
    return msgspec.convert(resources.table("causes"), CausesTable, strict=False)
