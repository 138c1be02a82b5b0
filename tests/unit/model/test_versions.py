"""Versions sort as pip sorts them."""

import itertools
import operator

import pytest

from builder.model.versions import last_of_each_major, last_patches, numbers, version_key

IN_ORDER = ["1.9", "1.10", "2.0.0.dev9", "2.0.0a3", "2.0.0b1", "2.0.0rc1", "2.0.0", "2.0.0.post1", "2.0.0.1", "1!0.1"]


@pytest.mark.parametrize("holds", [operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt])
def test_every_pair_of_versions_compares_as_their_places_do(holds):
    for (first_place, first), (second_place, second) in itertools.product(enumerate(IN_ORDER), repeat=2):
        assert holds(version_key(first), version_key(second)) == holds(first_place, second_place), (first, second)


def test_a_trailing_zero_makes_no_other_version():
    assert version_key("2.0") == version_key("2.0.0")


def test_a_release_is_newer_than_its_candidates():
    assert last_patches(["2.0.0", "2.0.0rc1", "1.26.4"]) == ["1.26.4", "2.0.0"]
    assert last_of_each_major(["2.0.0", "2.0.0rc1"]) == ["2.0.0"]


def test_a_candidate_belongs_to_its_series_and_any_text_has_a_place():
    assert numbers("3.0.0rc1") >= (3,)
    assert (2, 16) <= numbers("2.16.0rc0")[:2] < (2, 17)
    assert sorted(["1.1.1w", "", "1.1.0", "3.0"], key=version_key) == ["", "1.1.0", "1.1.1w", "3.0"]
