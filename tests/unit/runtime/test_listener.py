"""Reading the supervisor's streams, and converting its report."""

import json

import pytest

from builder.model.errors import Fault
from builder.model.trial import Frame
from builder.runtime.facts import Facts, Stall, StallKind, read_facts, without_path_prefix
from builder.runtime.output import QUOTED_BYTES, Listener, OutputLog
from tests.unit.recorded_progress import record_progress


def test_events_are_read_although_they_arrive_byte_by_byte():
    events = [
        {"event": "progress", "steps": 0},
        {"event": "progress", "steps": 7},
        {"event": "end", "steps": 9, "stall": {"kind": "idle", "seconds": 20.5}},
    ]
    progress = record_progress()
    listener = Listener(OutputLog())
    for byte in "".join(json.dumps(event) + "\n" for event in events).encode():
        listener.events(bytes([byte]))
    assert progress.details == ["7 steps"]
    assert listener.facts() == Facts(steps=9, stall=Stall(StallKind.IDLE, 20.5))


def test_a_report_that_was_cut_off_is_a_fault_that_quotes_the_last_output():
    listener = Listener(OutputLog())
    listener.output(b"start" + b"." * QUOTED_BYTES)
    listener.output(b"\xff end\n")
    listener.events(b'{"event": "end", "ste')
    with pytest.raises(Fault, match=r"Its last output: \.+\ufffd end$"):
        listener.facts()


@pytest.mark.parametrize(
    "odd",
    [
        {"stop_reason": "bored"},
        {"stop_reason": "\udc80"},
        {"snapshot": [[["a.py"]]]},
        {"loss": {"\udc80": 1}},
        {"checks": [{"status": 3}]},
        {"unheard_of": 1},
    ],
)
def test_an_odd_fact_is_left_out_and_the_others_stay(odd):
    assert read_facts({"exit_code": 1, **odd}) == Facts(exit_code=1)


def test_a_copys_prefix_is_removed_from_paths_whatever_they_hold():
    prefix = '/мой "store"/copy'
    facts = read_facts({"snapshot": [[[f"{prefix}/caf\udce9.py", None, "f"]]]})
    assert without_path_prefix(facts, prefix).snapshot == ((Frame("/caf\udce9.py", None, "f"),),)
