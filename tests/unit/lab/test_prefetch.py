"""Work that is done on a guess."""

import threading

import pytest

from builder.lab.real_lab import Prefetcher
from builder.system import progress
from builder.system.progress import LARGE_DOWNLOAD
from tests.support import eventually

NEVER = 60
"""Seconds. It only keeps a broken test from hanging."""


def test_one_guess_runs_at_a_time_and_then_only_the_latest():
    prefetcher = Prefetcher()
    started = []
    release = threading.Event()

    def work_called(name):
        def work():
            started.append(name)
            release.wait(NEVER)

        return work

    for name in ("first", "outdated", "latest"):
        prefetcher.guess = work_called(name)
        prefetcher.start()
    eventually(lambda: started, NEVER)
    assert started == ["first"]

    def next_guess_has_started():
        prefetcher.start()
        return len(started) > 1

    release.set()
    eventually(next_guess_has_started, NEVER)
    assert started == ["first", "latest"]


@pytest.mark.parametrize(("size", "expected"), [(LARGE_DOWNLOAD, ["fetched"]), (LARGE_DOWNLOAD + 1, [])])
def test_a_large_download_is_never_made_on_a_guess(size, expected):
    done = []
    ended = threading.Event()

    def fetch():
        try:
            progress.download("CUDA", size)
            done.append("fetched")
        finally:
            ended.set()

    prefetcher = Prefetcher()
    prefetcher.guess = fetch
    prefetcher.start()
    assert ended.wait(NEVER)
    assert done == expected
