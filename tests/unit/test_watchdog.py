"""Judging a stall, on a simulated clock."""

import pytest

from builder.probe.watchdog import Watchdog

FIT = {"event": "fit", "running": True}


def first_stall(events, *, busy, seconds=3000):
    """`events` by half second."""
    watchdog = Watchdog(20)
    for tick in range(2 * seconds):
        for event in events(tick):
            watchdog.event(tick / 2, event)
        if stall := watchdog.sample(tick / 2, busy(tick)):
            return stall["kind"], tick / 2
    return None


def step(seconds):
    return {"event": "step", "count": 1, "seconds": seconds}


def test_an_idle_deadlock_is_called_within_30_seconds_although_a_thread_polls():
    kind, when = first_stall(lambda tick: [step(0.5)] * (tick < 10), busy=lambda tick: tick < 10 or tick % 20 == 0)
    assert (kind, when < 5 + 30) == ("idle", True)


def test_a_busy_start_has_its_own_longer_limit():
    assert first_stall(lambda _: [], busy=lambda _: True) == ("busy", 600)


@pytest.mark.parametrize(("seconds", "busy"), [(100, True), (15, False)])
def test_slow_steps_are_no_stall(seconds, busy):
    def events(tick):
        return [FIT] if not tick else [step(seconds)] * (tick % (2 * seconds) == 0)

    assert first_stall(events, busy=lambda _: busy) is None


def test_an_announced_sleep_is_no_stall():
    assert first_stall(lambda tick: [{"event": "sleep", "seconds": 90}] * (not tick), busy=lambda _: False)[1] == 110


def test_a_pass_of_unknown_length_ends_as_a_stall():
    def events(tick):
        return [step(0.5)] if tick else [FIT, {"event": "open_pass", "open": True}]

    assert first_stall(events, busy=lambda _: True) == ("endless", 300)
