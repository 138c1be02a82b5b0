"""Installing on a guess."""

import sys
import threading
from concurrent.futures import Future
from functools import partial

import pytest

from builder.lab.prefetch import EarlyImage, Prefetcher
from builder.search.lab import Need
from builder.system import progress, subprocesses, threads
from builder.system.progress import LARGE_DOWNLOAD
from tests.support import eventually
from tests.unit.locks import a_lock, package

NEVER = 60
"""Seconds. It only keeps a broken test from hanging."""


def lock_of(release):
    return a_lock(packages=(package("tensorflow", release),))


def guesses(*releases):
    return [partial(lock_of, release) for release in releases]


def test_one_guess_runs_at_a_time_and_then_only_the_latest():
    started = []
    release = threading.Event()

    def install(lock):
        started.append(lock.environment.framework_version)
        release.wait(NEVER)

    prefetcher = Prefetcher(install)
    for version in ("2.1.0", "2.2.0", "2.3.0"):
        prefetcher.expect(guesses(version), Need.LIKELY)
        prefetcher.while_it_runs()
    eventually(lambda: started, NEVER)
    assert started == ["2.1.0"]

    def next_guess_has_started():
        prefetcher.while_it_runs()
        return len(started) > 1

    release.set()
    eventually(next_guess_has_started, NEVER)
    assert started == ["2.1.0", "2.3.0"]


@pytest.mark.parametrize(("size", "expected"), [(LARGE_DOWNLOAD, ["fetched"]), (LARGE_DOWNLOAD + 1, [])])
def test_a_large_download_is_never_made_on_a_guess(size, expected):
    done = []
    ended = threading.Event()

    def install(lock):
        try:
            progress.download("CUDA", size)
            done.append("fetched")
        finally:
            ended.set()

    prefetcher = Prefetcher(install)
    prefetcher.expect(guesses("2.1.0"), Need.LIKELY)
    prefetcher.while_it_runs()
    assert ended.wait(NEVER)
    assert done == expected


def test_guesses_for_a_stall_wait_until_the_script_rests():
    installed = []
    prefetcher = Prefetcher(installed.append)
    prefetcher.expect(guesses("2.1.0"), Need.IF_IT_STALLS)
    prefetcher.while_it_runs()
    prefetcher.after_the_trials(have_passed=False)
    prefetcher.expect(guesses("2.2.0", "2.3.0"), Need.IF_IT_STALLS)
    prefetcher.while_it_rests()
    eventually(lambda: len(installed) > 1, NEVER)
    assert installed == [lock_of("2.2.0"), lock_of("2.3.0")]


@pytest.mark.parametrize(
    ("need", "has_passed", "needed", "is_finished"),
    [
        (Need.LIKELY, True, "2.1.0", True),
        (Need.LIKELY, False, "2.2.0", False),
        (Need.SURE, False, "2.2.0", True),
        (Need.IF_IT_FAILS, False, "2.1.0", True),
        (Need.IF_IT_FAILS, True, "2.1.0", False),
    ],
)
def test_a_guess_is_cancelled_once_it_has_proved_wrong(tmp_path, need, has_passed, needed, is_finished):
    began, may_end = tmp_path / "began", tmp_path / "may-end"
    download = (
        f"import os, time; open({str(began)!r}, 'w')\nwhile not os.path.exists({str(may_end)!r}): time.sleep(.05)"
    )
    finished = []
    ended = threading.Event()

    def install(lock):
        try:
            finished.append(subprocesses.run([sys.executable, "-c", download]))
        finally:
            ended.set()

    prefetcher = Prefetcher(install)
    prefetcher.expect(guesses("2.1.0"), need)
    prefetcher.while_it_runs()
    eventually(began.exists, NEVER)
    prefetcher.after_the_trials(have_passed=has_passed)
    prefetcher.before_an_install(lock_of(needed))
    if is_finished:
        assert not ended.wait(0.5)
        may_end.touch()
    assert ended.wait(NEVER)
    assert bool(finished) == is_finished


@pytest.mark.parametrize(("answer", "expected"), [("2.1.0", ["2.1.0"]), ("2.2.0", [])])
def test_one_image_is_built_early_and_is_waited_for_only_if_the_answer_has_its_wheel(answer, expected):
    built = []
    engine = Future()

    def build(lock):
        threads.result_of(engine)
        built.append(lock.environment.framework_version)

    image = EarlyImage(build)
    image.start(lock_of("2.1.0"))
    image.start(lock_of("2.3.0"))
    if expected:
        threading.Timer(0.3, engine.set_result, [None]).start()
    image.before_the_build_of(lock_of(answer))
    assert built == expected
