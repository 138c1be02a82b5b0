"""What a row of the live table says about a trial."""

from dataclasses import replace

import pytest
from rich.cells import cell_len

from builder.cli.output import say_rows, say_wrapped
from builder.cli.table import TrialTable
from builder.cli.terminal import Terminal
from builder.model.environment import Environment
from builder.model.trial import Outcome, Purpose, Trial
from builder.report.rows import what_changed
from builder.report.trials import changes_in_words, why_it_ran
from builder.search.lab import Why
from tests.unit.results import BAD, a_failure, a_result, finished_trials

TRAINS = Trial(outcome=Outcome.PASS, steps=8)
LONG = a_failure("TypeError: " + "Could not locate the function. " * 9 + "Register it.", line=12)
OWN = Environment("3.9", {"tensorflow": "2.10.1", "absl-py": "1.0", "gym": "0.26.0", "numpy": "2.0.2"})


def moved(**packages):
    return replace(OWN, packages={**OWN.packages, **packages})


def changes_of(*steps):
    """Each step is an environment and the axes that were moved on purpose."""
    trials = finished_trials(*((environment, TRAINS) for environment, _ in steps))
    trials = [replace(each, edited=tuple(edited.split())) for each, (_, edited) in zip(trials, steps, strict=True)]
    return [what_changed(OWN, each, trials[:position]) for position, each in enumerate(trials)]


@pytest.fixture
def table_of(monkeypatch, capsys):
    def show(trials, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        table = TrialTable(Terminal(), what_changed)
        for finished in trials:
            table.add(OWN, finished)
        table.end()
        return table, capsys.readouterr().err.splitlines()

    return show


def test_a_row_names_the_change_from_the_origin_and_calls_no_environment_the_users(tmp_path):
    first, second = a_result(tmp_path).trials
    assert what_changed(BAD, first, []) == "none"
    assert what_changed(BAD, second, [first]) == "numpy 1.26.4"


def test_a_row_builds_on_the_nearest_earlier_one():
    assert changes_of(
        (OWN, ""),
        (moved(tensorflow="2.8.4", numpy="1.22.0"), "tensorflow"),
        (moved(tensorflow="2.8.4", numpy="1.22.0", gym="0.21.0"), "tensorflow gym"),
        (moved(tensorflow="2.9.3", numpy="1.22.0"), "tensorflow"),
        (moved(tensorflow="2.8.4", numpy="1.22.0", gym="0.22.0"), "tensorflow gym"),
        (moved(tensorflow="2.8.4", numpy="1.22.0"), "tensorflow"),
    ) == ["none", "tensorflow 2.8.4", "+ gym 0.21.0", "tensorflow 2.9.3", "3 + gym 0.22.0", "2 again"]


def test_two_large_changes_show_what_they_differ_in():
    many = {f"p{number}": "1" for number in range(73)}
    first, second = moved(gym="0.21.0", numpy="1.22.0", **many), moved(gym="0.21.0", **many)
    assert changes_of((first, "gym"), (second, "gym")) == ["gym 0.21.0 and 74 more", "+ numpy 2.0.2"]


def test_a_row_that_puts_packages_back_does_not_read_like_the_row_that_moved_them():
    of_its_time = moved(tensorflow="2.8.4", numpy="1.22.0", gym="0.21.0")
    steps = [(OWN, ""), (of_its_time, "tensorflow"), (moved(tensorflow="2.8.4"), "tensorflow")]
    assert changes_of(*steps) == ["none", "tensorflow 2.8.4", "+ numpy 2.0.2, gym 0.26.0"]


def test_a_pass_is_shown_without_a_place(table_of):
    with_an_empty_batch = replace(TRAINS, location=LONG.location)
    _, lines = table_of(finished_trials((OWN, with_an_empty_batch)))
    assert lines[-1].endswith("trains: 8 steps, to its end")


@pytest.mark.parametrize("columns", [60, 80, 132])
def test_rows_fit_the_terminal_and_keep_to_their_columns(columns, table_of):
    wide = a_failure("ValueError: " + "形状が違います" * 30 + "\nand a second line")
    long_name = moved(**{"tensorflow-io-gcs-filesystem-of-a-vendor": "0.37.1"})
    _, lines = table_of(finished_trials((OWN, LONG), (long_name, wide), (moved(gym="1"), TRAINS)), columns)
    assert max(map(cell_len, lines)) <= columns
    start = lines[0].index("outcome")
    assert all(line[start - 2 : start].isspace() for line in lines if len(line) > start)
    assert "(train.py:12)" in "".join(lines)


def test_a_wide_terminal_shows_a_message_that_a_narrow_one_cuts(table_of):
    narrow, lines = table_of(finished_trials((OWN, LONG)))
    assert LONG not in narrow.quotes and lines[-2].endswith("…")
    wide, lines = table_of(finished_trials((OWN, LONG)), 200)
    assert LONG in wide.quotes and lines[-1].endswith("Register it. (train.py:12)")


def test_a_repeated_failure_refers_to_its_first_row(table_of):
    elsewhere = a_failure(LONG.message, line=20)
    slower = [Trial(outcome=Outcome.SLOW, steps=9, step_seconds=(seconds,)) for seconds in (1, 2)]
    _, lines = table_of(finished_trials(*((OWN, trial) for trial in (LONG, LONG, elsewhere, *slower))), 200)
    assert [line[lines[0].index("outcome") :] for line in lines[-4:]] == [
        "as 1",
        "as 1, at train.py:20",
        "slow: 9 steps, to its end, 1.00 steps/s",
        "slow: 9 steps, to its end, 0.50 steps/s",
    ]


def test_a_trial_from_the_log_is_marked(table_of):
    first, second = finished_trials((OWN, TRAINS), (OWN, TRAINS))
    _, lines = table_of([first, replace(second, cached=True)])
    assert [line[:4] for line in lines[1:]] == ["  1 ", "  2*", "   *"]


def test_the_answer_is_in_columns_only_where_those_fit(monkeypatch, capsys):
    rows = [("keras 2.13.1", "removed a", "last good 2.12.0"), ("pillow 10.0.0", "removed b", "last good 9.5.0")]
    monkeypatch.setenv("COLUMNS", "80")
    say_rows(rows)
    assert capsys.readouterr().out.splitlines()[0] == "  keras 2.13.1   removed a  last good 2.12.0"
    monkeypatch.setenv("COLUMNS", "30")
    say_rows(rows[:1])
    say_wrapped("It fails on tensorflow-estimator.")
    assert capsys.readouterr().out.splitlines() == [
        "  keras 2.13.1 removed a",
        "    last good 2.12.0",
        "It fails on",
        "tensorflow-estimator.",
    ]


def test_what_was_moved_on_purpose_is_named_and_the_rest_is_counted():
    after = moved(gym="0.25.2", numpy="1.23.5", six="1.16.0")
    assert changes_in_words(OWN, after, ["gym"]) == "gym 0.25.2 and 2 more"


def test_where_everything_moved_a_companion_of_tensorflow_is_named():
    after = moved(**{"absl-py": "2.0", "gym": "0.25.2", "numpy": "1.23.5"})
    assert changes_in_words(OWN, after, []) == "numpy 1.23.5 and 2 more"


def test_a_setting_is_named_before_a_package():
    after = replace(moved(**{"tf-keras": "2.19.0"}), variables={"TF_USE_LEGACY_KERAS": "1"})
    assert changes_in_words(OWN, after, []) == "TF_USE_LEGACY_KERAS=1, tf-keras 2.19.0"


@pytest.mark.parametrize("why", Why)
def test_each_reason_for_a_trial_has_words_of_its_own(tmp_path, why):
    row = a_result(tmp_path).trials[0]
    others = [why_it_ran(replace(row, why=other)) for other in Why if other is not why]
    assert why_it_ran(replace(row, why=why)) not in others


def test_a_trial_with_a_special_purpose_says_that_purpose(tmp_path):
    row = replace(a_result(tmp_path).trials[0], why=Why.EXPERIMENT, purpose=Purpose.ON_CPU)
    assert why_it_ran(row) == "on the CPU"
