"""Work that is done side by side, or on a guess."""

import re
import threading

import pytest

from builder.image.render import render
from builder.image.stages import build_stages
from builder.lab.prefetch import Prefetcher
from builder.model.errors import Fault
from builder.model.progress import LARGE_DOWNLOAD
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


def test_one_guess_runs_at_a_time_and_only_the_latest_waits():
    ahead, done, release = Prefetcher(), [], threading.Event()
    for name in ("first", "outdated", "latest"):
        ahead.guess = lambda _, name=name: release.wait(NEVER) and done.append(name)
        ahead.start()
    waiting = ahead.guess
    release.set()
    ahead.finish()
    assert done == ["first"]
    waiting(None)
    assert done == ["first", "latest"]


@pytest.mark.parametrize(("size", "fetched"), [(LARGE_DOWNLOAD, True), (LARGE_DOWNLOAD + 1, False)])
def test_a_large_download_is_never_made_on_a_guess(size, fetched):
    ahead, done = Prefetcher(), []
    ahead.guess = lambda progress: (progress.download("CUDA", size), done.append(size))
    ahead.start()
    ahead.finish()
    assert bool(done) == fetched
