"""Building a Dockerfile's stages side by side."""

import re
import threading

import pytest

from builder.image.render import render
from builder.image.stages import build_stages
from builder.model.errors import Fault
from tests.unit.locks import a_lock

DOCKERFILE = render(a_lock(gpu=True))["Dockerfile"]
NEVER = 60
"""Seconds. It only keeps a broken test from hanging."""


def names_in(dockerfile):
    return re.findall(r"^FROM \S+ AS (\w+)$", dockerfile, re.MULTILINE)


def test_siblings_are_built_side_by_side_and_after_their_parent():
    built, siblings = [], threading.Barrier(3, timeout=NEVER)

    def build(dockerfile):
        *ancestors, name = names_in(dockerfile)
        assert set(ancestors) <= {names[-1] for names in built}
        assert all(stage in DOCKERFILE for stage in dockerfile.split("FROM "))
        if ancestors:
            siblings.wait()
        built.append([*ancestors, name])

    build_stages(DOCKERFILE, build)
    assert sorted(names[-1] for names in built) == sorted(names_in(DOCKERFILE))
    assert ["installer", "python", "tensorflow"] in built


def test_a_failed_stage_fails_the_build_and_its_children_are_not_tried():
    tried = []

    def build(dockerfile):
        tried.append(name := names_in(dockerfile)[-1])
        if name == "python":
            raise Fault("No Python.")

    with pytest.raises(Fault, match="No Python"):
        build_stages(DOCKERFILE, build)
    assert sorted(tried) == ["cuda", "cudnn", "installer", "python"]
