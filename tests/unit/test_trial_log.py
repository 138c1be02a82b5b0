"""The trial log on disk."""

import pytest

from builder.lab.trial_log import TrialLog
from builder.model.errors import InputError
from builder.model.trial import LoggedTrial, Purpose
from tests.unit.simulation import known_good, raises


def logged(key):
    return LoggedTrial(key=key, purpose=Purpose.SCRIPT, environment=known_good("2.10.1"), trial=raises(suspects=("x",)))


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
