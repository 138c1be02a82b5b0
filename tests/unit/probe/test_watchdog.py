"""Judging a stall, on a simulated clock."""

import pytest

from builder.probe.supervisor.watchdog import Watchdog

FIT = {"event": "fit", "running": True}


def first_stall(events, *, busy, **settings):
    stall, now = watched(events, busy=busy, **settings)
    return (stall["kind"], now) if stall else None


def watched(events, *, busy, **settings):
    """Returns the first stall in 3000 seconds, and its second. The events are given by their second."""
    watchdog = Watchdog(20, **settings)
    for tick in range(6000):
        now = tick / 2
        if now in events:
            for event in events[now]:
                watchdog.event(now, event)
        if stall := watchdog.sample(now, busy(now)):
            return stall, now
    return None, None


def steps(*, every, until=3000):
    return {now: [{"event": "step", "count": 1, "seconds": every}] for now in range(every, until, every)}


def always(_):
    return True


def never(_):
    return False


def test_an_idle_deadlock_is_called_within_30_seconds_although_a_thread_polls():
    kind, when = first_stall(steps(every=1, until=5), busy=lambda now: now < 5 or now % 10 == 0)
    assert kind == "idle"
    assert when < 5 + 30


def test_a_busy_start_has_its_own_longer_limit_and_a_gpu_a_longer_one_still():
    assert first_stall({}, busy=always) == ("busy", 600)
    assert first_stall({}, busy=always, start_factor=4) == ("busy", 2400)


def test_a_busy_hang_between_steps_is_called_sooner():
    assert first_stall({0: [FIT], **steps(every=1, until=6)}, busy=always) == ("busy", 5 + 120)


@pytest.mark.parametrize(("seconds", "busy"), [(100, always), (15, never)])
def test_slow_steps_are_not_a_stall(seconds, busy):
    assert first_stall({0: [FIT], **steps(every=seconds)}, busy=busy) is None


def test_an_announced_sleep_is_not_a_stall():
    assert first_stall({0: [{"event": "sleep", "seconds": 90}]}, busy=never) == ("idle", 110)


def at_lines(*lines, events=None):
    """Returns the events of a script that goes round these lines."""
    stacks = [[[["/project/train.py", lines[now % len(lines)], "batches"]]] for now in range(3000)]
    return {
        now: [{"event": "snapshot", "stacks": stack}, *(events or {}).get(now, ())] for now, stack in enumerate(stacks)
    }


def known_from(events, *, busy, good=0):
    """Returns the stall that these events end in, as a later trial is told of it."""
    stall, _ = watched(events, busy=busy)
    return {"kind": stall["kind"], "place": stall["place"], "seconds_of_good_runs": good}


ENDLESS_PASS = {0: [FIT, {"event": "open_pass", "open": True}], **steps(every=1)}


@pytest.mark.parametrize(
    ("events", "busy", "first", "later"),
    [
        (at_lines(15), never, ("idle", 20), ("idle", 3)),
        (at_lines(14, 15, 16), always, ("busy", 600), ("busy", 75)),
        (at_lines(15, events={0: [FIT], **steps(every=1, until=6)}), always, ("busy", 125), ("busy", 20)),
        (at_lines(15, events=ENDLESS_PASS), always, ("endless", 300), ("endless", 38)),
    ],
)
def test_a_stall_that_is_known_gets_a_fraction_of_its_limit(events, busy, first, later):
    assert first_stall(events, busy=busy) == first
    assert first_stall(events, busy=busy, known_stall=known_from(events, busy=busy)) == later


@pytest.mark.parametrize(
    ("events", "busy", "expected"),
    [
        (at_lines(16), never, ("idle", 20)),
        (at_lines(15), always, ("busy", 600)),
        (at_lines(15, events={0: [FIT], 1: [{"event": "step", "count": 1, "seconds": 0}]}), never, ("idle", 21)),
        (at_lines(15, events={0: [{"event": "sleep", "seconds": 10}]}), never, ("idle", 13)),
        ({}, never, ("idle", 20)),
    ],
    ids=["another line", "another kind", "another phase", "asleep", "no stacks"],
)
def test_a_script_that_differs_from_the_known_stall_is_waited_for(events, busy, expected):
    assert first_stall(events, busy=busy, known_stall=known_from(at_lines(15), busy=never)) == expected


def test_the_wait_at_a_known_stall_grows_with_what_a_good_run_took_there_up_to_the_full_limit():
    events = at_lines(15)
    assert first_stall(events, busy=never, known_stall=known_from(events, busy=never, good=2)) == ("idle", 10)
    stall, now = watched(events, busy=never, known_stall=known_from(events, busy=never, good=9))
    assert now == 20 and "is_early" not in stall


def test_a_run_that_gets_past_a_known_stall_says_how_long_it_stood_there():
    watchdog = Watchdog(20, known_stall=known_from(at_lines(15), busy=never))
    watchdog.event(0, at_lines(15)[0][0])
    assert not any(watchdog.sample(tick / 2, busy=tick > 4) for tick in range(40))
    assert watchdog.seconds_at_known_stall == 2.5


def test_a_pass_over_data_that_is_known_to_be_infinite_gets_one_minute():
    opening = {0: [{"event": "infinite_data"}, {"event": "open_pass", "open": True, "evaluating": True}]}
    assert first_stall(opening, busy=always) == ("endless", 60)


def test_a_pass_of_unknown_length_ends_as_a_stall_unless_the_run_has_no_budget():
    events = {0: [FIT, {"event": "open_pass", "open": True}], **steps(every=1)}
    assert first_stall(events, busy=always) == ("endless", 300)
    assert first_stall(events, busy=always, limit_open_passes=False) is None


def test_a_second_compilation_may_take_a_few_times_as_long_as_the_first():
    first_step = {0: [FIT], 150: [{"event": "step", "count": 1, "seconds": 150}]}
    assert first_stall(first_step, busy=always) == ("busy", 150 + 3 * 150)


def test_a_thread_that_sleeps_for_ever_only_delays_the_verdict_on_a_deadlock():
    sleeps = {now: [{"event": "sleep", "seconds": 5}] for now in range(10, 3000, 5)}
    assert first_stall({0: [FIT], **steps(every=1, until=6), **sleeps}, busy=never) == ("idle", 5 + 120)


@pytest.mark.parametrize(("trained", "waited"), [(10, 20), (40, 40), (200, 65)])
def test_after_an_epoch_tensorflow_may_rest_for_as_long_as_it_has_trained_up_to_a_minute(trained, waited):
    events = {0: [FIT], **steps(every=1, until=trained)}
    assert first_stall(events, busy=never) == ("idle", trained - 1 + 20)
    events[trained] = [{"event": "open_pass", "open": False}]
    assert first_stall(events, busy=never) == ("idle", trained + waited)


@pytest.mark.parametrize(
    ("events", "busy"),
    [({1: [{"event": "sleep", "seconds": 44}]}, never), ({}, lambda now: now <= 45)],
    ids=["slept", "worked"],
)
def test_an_iterator_may_be_as_old_as_the_import_and_take_that_long_to_close(events, busy):
    imported = {0: [{"event": "imported"}], **events}
    first_step = {45: [{"event": "step", "count": 1, "seconds": 0.1}]}
    assert first_stall({**imported, **first_step}, busy=busy) == ("idle", 45 + 45)
    assert first_stall(imported, busy=busy)[1] > 45 + 40
