"""The trial log on disk."""

import pytest

from builder.context.searches import open_trial_log
from builder.lab.trial_log import TrialLog
from builder.model.errors import InputError
from builder.model.trial import LoggedTrial, Purpose
from builder.system.results_folder import TRIALS, ResultsFolder
from tests.support import contents, write
from tests.unit.simulation import known_good, raises


def logged(key, error="ValueError"):
    return LoggedTrial(
        key=key, purpose=Purpose.SCRIPT, environment=known_good("2.10.1"), trial=raises(error, suspects=("x",))
    )


def test_it_survives_a_line_that_a_crash_cut_short(tmp_path):
    TrialLog(tmp_path, installed=["2.4.4"]).append(logged("a"))
    with (tmp_path / "trials.jsonl").open("a") as log:
        log.write('{"key": "torn')
    TrialLog(tmp_path, installed=[]).append(logged("b"))
    again = TrialLog(tmp_path, installed=[])
    assert again.trials == {"a": logged("a"), "b": logged("b")}
    assert again.installed == {"2.4.4"}


def test_a_newer_one_is_refused(tmp_path):
    (tmp_path / "trials.jsonl").write_text('{"format": 2}\n')
    with pytest.raises(InputError, match="format 2"):
        TrialLog(tmp_path, installed=[])


def opened(folder, *, fresh=False):
    return open_trial_log(ResultsFolder(folder), "new", [], former_name="old", fresh=fresh)


def test_a_second_search_is_kept_out_of_the_results_folder(tmp_path):
    with opened(tmp_path), pytest.raises(InputError, match="Another bisect"), opened(tmp_path):
        pass


@pytest.fixture
def released_log(tmp_path):
    log = TrialLog(tmp_path / TRIALS / "old", installed=["2.4.4"])
    log.append(logged("a"))
    log.append(logged("b", "ModuleNotFoundError"))
    write(log.folder, {"a/output.log": "What it printed."})
    return log.folder


def test_a_released_log_is_carried_over_once_without_failures_that_were_ours(released_log, tmp_path):
    before = contents(released_log)
    with opened(tmp_path) as log:
        assert (log.trials, log.installed) == ({"a": logged("a")}, {"2.4.4"})
        assert (log.folder / "a/output.log").read_text() == "What it printed."
        log.append(logged("c"))
    with opened(tmp_path) as log:
        assert list(log.trials) == ["a", "c"]
    assert contents(released_log) == before


def test_after_starting_afresh_the_first_releases_log_does_not_come_back(released_log, tmp_path):
    for fresh in (True, False):
        with opened(tmp_path, fresh=fresh) as log:
            assert log.trials == {}
