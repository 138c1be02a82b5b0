"""Reading stacks, and finding the user's line in them."""

import subprocess
import sys

from builder.model.trial import Location
from builder.runtime.facts import Frame
from builder.trial import frames
from builder.trial.frames import Thread, Wait
from tests.support import write
from tests.unit.stacks import library, locate, own, standard

DUMPS_FROM_A_THREAD = """
    import faulthandler, threading
    def dump(): faulthandler.dump_traceback()
    thread = threading.Thread(target=dump)
    thread.start(); thread.join()
"""


def test_a_real_dump_is_read_with_the_main_thread_last_and_its_file_names_unescaped(tmp_path):
    script = write(tmp_path, {"é модель 🙂.py": DUMPS_FROM_A_THREAD}) / "é модель 🙂.py"
    dump = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stderr
    worker, main = frames.dumped_threads(dump)
    assert (worker.current, worker.stack[-1]) == (True, Frame(str(script), 2, "dump"))
    assert (main.current, main.stack[0]) == (False, Frame(str(script), 4, "<module>"))


def test_both_formats_of_quoted_frames_are_read():
    message = 'in user code:\n\n    File "/a b.py", line 3, in f  *\n        g()\n    /c.py:7 g  **\n        h()'
    assert frames.quoted_frames(message) == (Frame("/a b.py", 3, "f"), Frame("/c.py", 7, "g"))


def test_the_innermost_own_line_skips_libraries_and_frames_with_no_line():
    stack = (own(1), own(2), own(None), library("keras/model.py"))
    assert frames.innermost(stack, locate) == Location("train.py", 2)
    assert frames.innermost(stack[2:], locate) is None


def test_a_recursion_is_located_at_the_line_that_repeats():
    assert frames.most_repeated((own(9), own(3), own(3), own(2)), locate) == Location("train.py", 3)


def test_the_frames_below_the_users_code_start_after_its_last_frame():
    numpy = library("numpy/core.py")
    assert frames.below_own_code((own(1), library("keras/model.py"), own(None), numpy), locate) == (numpy,)
    assert frames.below_own_code((numpy,), locate) == (numpy,)


def test_a_crash_is_located_in_the_crashing_thread_or_else_in_the_main_one():
    worker = Thread((own(2),))
    main = Thread((own(9),))
    assert frames.crashed_at([Thread((own(5),), current=True), worker, main], locate).line == 5
    assert frames.crashed_at([Thread((), current=True), worker, main], locate).line == 9


def test_a_stall_is_located_in_the_thread_that_feeds_training():
    feeder = Thread((library("tensorflow/python/data.py"), own(4)))
    main = Thread((own(9), library("keras/model.py")))
    assert frames.awaited([feeder, main], locate) == Wait(Location("train.py", 4), feeds_training=True)


def test_a_stall_is_located_in_a_worker_only_if_the_main_thread_waits_for_that_one():
    worker = Thread((standard("threading.py"), own(4), library("keras/model.py")))
    waiting = Thread((own(9), standard("queue.py")))
    assert frames.awaited([worker, waiting], locate) == Wait(Location("train.py", 4))
    assert frames.awaited([worker, worker, waiting], locate).location.line == 9
    assert frames.awaited([worker, Thread((own(9),))], locate).location.line == 9


def test_a_stall_outside_the_users_code_has_no_location():
    assert frames.awaited([Thread((library("keras/model.py"),))], locate) == Wait(None)


def test_stacks_are_shown_with_the_main_thread_first_and_no_empty_one():
    assert frames.formatted([Thread((own(4, function="work"),)), Thread(()), Thread((own(9),))]) == (
        'Thread 1 (innermost call last):\n  File "/project/train.py", line 9 in <module>\n\n'
        'Thread 3 (innermost call last):\n  File "/project/train.py", line 4 in work'
    )
