"""What a row of the live table says about a trial."""

from dataclasses import replace

import pytest

from builder.model.environment import Environment
from builder.model.trial import Purpose
from builder.report.trials import changes_in_words, difference, why_it_ran
from builder.search.lab import Why
from tests.unit.results import BAD, a_result

OWN = Environment("3.9", {"tensorflow": "2.10.1", "absl-py": "1.0", "gym": "0.26.0", "numpy": "2.0.2"})


def moved(**packages):
    return replace(OWN, packages={**OWN.packages, **packages})


def test_a_row_names_the_change_from_the_users_environment(tmp_path):
    first, second = a_result(tmp_path).trials
    assert difference(BAD, first) == "(yours)"
    assert difference(BAD, second) == "numpy 1.26.4"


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
