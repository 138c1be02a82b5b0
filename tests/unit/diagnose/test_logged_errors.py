"""Reading the exception that matters out of a pasted log. These logs were written for the tests."""

import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.commands.explain import explain
from builder.diagnose.error import owner_of
from builder.diagnose.logs import search
from builder.diagnose.native import NativeLine, native_line
from builder.model.trial import Frame

SITE = "/venv/lib/python3.10/site-packages"
MESSAGE = "module 'numpy' has no attribute 'gone'"
PLAIN = f"""\
Traceback (most recent call last):
  File "/proj/fit.py", line 3, in <module>
    import plots
  File "{SITE}/plots/__init__.py", line 7, in <module>
    x = np.gone
        ^^^^^^^
AttributeError: {MESSAGE}
"""
COLAB = f"""\
---------------------------------------------------------------------------
AttributeError                            Traceback (most recent call last)
<ipython-input-4-d851226d5f91> in <cell line: 3>()
      2 import os
----> 3 import plots
      4 print("ValueError: not this one")

1 frames
[{SITE}/plots/__init__.py](https://localhost:8080/#) in <module>
      6 try:
----> 7     x = np.gone
      8 except TypeError:

AttributeError: {MESSAGE}
"""
IPYTHON_8 = f"""\
AttributeError                            Traceback (most recent call last)
Cell In[4], line 3
----> 3 import plots

File {SITE}/plots/__init__.py:7
      6 import numpy as np
----> 7 x = np.gone

AttributeError: {MESSAGE}
"""
SPYDER = f"""\
Traceback (most recent call last):

  File c:\\my work\\fit.py:3
    import plots

  File ~\\anaconda3\\Lib\\site-packages\\plots\\__init__.py:7 in <module>
    x = np.gone

AttributeError: {MESSAGE}
"""
RICH = f"""\
╭───────────── Traceback (most recent call last) ─────────────╮
│ /proj/fit.py:3 in <module>                                  │
│ ❱  3 import plots                                           │
│ {SITE}/plots/__init__.py:7 in <module>                      │
│    6 import numpy as np                                     │
│ ❱  7 x = np.gone                                            │
╰─────────────────────────────────────────────────────────────╯
AttributeError: {MESSAGE}
"""
FORMATS = {
    "plain": PLAIN,
    "colab": COLAB,
    "ipython 8": IPYTHON_8,
    "spyder": SPYDER,
    "rich": RICH,
    "prefixed": "".join(f"web_1 | 10:00:0{n} {line}\n" for n, line in enumerate(PLAIN.splitlines())),
    "on one line": " ".join(PLAIN.replace("^", "").split()),
}


def error_in(log):
    return explain(io.BytesIO(log.encode())).error


def traceback(file, last_line, function="<module>"):
    return f'Traceback (most recent call last):\n  File "{file}", line 1, in {function}\n    run()\n{last_line}\n'


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_error(name):
    error = error_in(FORMATS[name])
    assert (error.type, error.message, error.in_import) == ("AttributeError", MESSAGE, True)
    frames = [(frame.owner, frame.line, frame.function, frame.source) for frame in error.frames]
    assert frames == [(None, 3, "<module>", "import plots"), ("plots", 7, "<module>", "x = np.gone")]


@pytest.mark.parametrize(
    "quoted",
    ['File "/proj/model.py", line 21, in call  *', "/proj/model.py:21 call  *"],
)
def test_the_frames_that_autograph_quotes_follow_the_tracebacks_own(quoted):
    message = f"TypeError: in user code:\n\n    {quoted}\n        return x @ w\n\n    TypeError: bad operand"
    error = error_in(traceback("/proj/fit.py", message))
    assert error.message == "bad operand"
    assert error.frames[1:] == (Frame(file="/proj/model.py", line=21, function="call", source="return x @ w"),)


def test_an_error_of_a_graph_has_its_status_its_op_and_the_message_after_the_frames():
    frames = '    File "/proj/fit.py", line 9, in <module>\n      model.fit(x)\n' * 40
    message = (
        "tensorflow.python.framework.errors_impl.InvalidArgumentError: Graph execution error:\n"
        f"Detected at node 'loss/Gather' defined at (most recent call last):\n{frames}indices[0] = 9 is not in [0, 9)"
    )
    error = error_in(traceback("/proj/fit.py", message))
    assert (error.type, error.status, error.op) == ("InvalidArgumentError", "INVALID_ARGUMENT", "loss/Gather")
    assert error.message.endswith("is not in [0, 9)")
    assert len(error.frames) == 1


@pytest.mark.parametrize(
    ("link", "last_line", "matters"),
    [
        ("The above exception was the direct cause of the following exception:", "RuntimeError: no", "KeyError"),
        ("During handling of the above exception, another exception occurred:", "RuntimeError: no", "RuntimeError"),
        ("During handling of the above exception, another exception occurred:", "RuntimeError: 'inner'", "KeyError"),
        ("", "RuntimeError: no", "RuntimeError"),
        ("", "subprocess.CalledProcessError: Command 'x' returned 1", "KeyError"),
        ("Exception ignored in: <function Pool.__del__>", "RuntimeError: no", "KeyError"),
    ],
)
def test_the_error_that_matters_is_the_last_that_does_not_pass_another_on(link, last_line, matters):
    log = f"{traceback('a.py', 'KeyError: ' + repr('inner'))}\n{link}\n\n{traceback('b.py', last_line)}"
    assert error_in(log).type == matters


def test_a_cause_gets_the_frames_above_the_handler():
    inner = traceback(f"{SITE}/lazy/load.py", "KeyError: 1", function="load")
    outer = traceback("fit.py", f'  File "{SITE}/lazy/load.py", line 5, in load\n    raise X from e\nRuntimeError: no')
    error = error_in(f"{inner}The above exception was the direct cause of the following exception:\n{outer}")
    assert [(frame.owner, frame.line) for frame in error.frames] == [(None, 1), ("lazy", 1)]


def test_an_exception_whose_name_does_not_say_so_is_read_after_frames():
    assert error_in(traceback("a.py", "zipfile.BadZipFile: File is not a zip file")).type == "BadZipFile"


def test_a_message_ends_where_other_output_begins():
    assert error_in("ValueError: one\ntwo\nProcess finished with exit code 1\nthree").message == "one\ntwo"


def test_an_exception_that_a_warning_quotes_is_no_error():
    assert error_in("WARNING:root:Falling back after ImportError: no such thing") is None


def test_a_library_that_is_run_as_a_program_is_not_being_imported():
    frames = f'  File "{SITE}/trainer/main.py", line 2, in <module>\n    main()\nKeyError: 1'
    assert not error_in(traceback("/usr/lib/python3.9/runpy.py", frames, function="_run_code")).in_import


@pytest.mark.parametrize(
    ("file", "owner"),
    [
        (f"{SITE}/six.py", "six"),
        ("C:\\Python37\\lib\\site-packages\\tensorflow_core\\python\\x.py", "tensorflow"),
        ("/usr/lib/python3/dist-packages/Keras-2.2-py3.6.egg/keras/x.py", "keras"),
        ("C:\\Python37\\Lib\\json\\decoder.py", "json"),
        ("<frozen importlib._bootstrap>", "importlib"),
        ("h5py/h5f.pyx", "h5py"),
        ("...\\keras\\src\\layers\\layer.py", "keras"),
        ("/home/me/keras/train.py", None),
        ("/home/me/lib/model.py", None),
        ("/tmp/ipykernel_7/123.py", None),
    ],
)
def test_the_path_tells_whose_code_a_frame_is(file, owner):
    assert owner_of(file) == owner


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("2021-01-01 10:00:00.1: W tensorflow/core/op_kernel.cc:17] at a.cc:5 : Not found: x", "NOT_FOUND"),
        ("W0000 00:00:1753232013.685876   24341 op_kernel.cc:17] at a.cc:5 : NOT_FOUND: x", "NOT_FOUND"),
        ("W c:\\build\\op_kernel.cc:17] Hint: x", None),
    ],
)
def test_a_native_line_has_its_source_file_and_its_status(line, status):
    message = line.partition("] ")[2]
    assert native_line(line) == NativeLine(severity="W", source="op_kernel.cc", message=message, status=status)


PIECES = ["a", "b", "ab", " ", "a?", "b*", "b{0,2}", "a+", "|", "(a|b)", "(ab)?", "[a|(]", r"\(", ".", r"\b", "(?!b)"]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.text("ab (|", max_size=6))
def test_a_pattern_that_is_skipped_for_lack_of_its_words_would_not_have_matched(pattern, text):
    assert bool(search(pattern, text)) == bool(re.search(pattern, text))


@given(st.lists(st.sampled_from("".join(FORMATS.values()).splitlines()), max_size=12), st.sampled_from(["\n", " "]))
def test_any_jumble_of_tracebacks_gives_an_error_that_the_log_names(lines, separator):
    log = separator.join(lines)
    error = error_in(log)
    assert error is None or (error.type and error.type in log)
