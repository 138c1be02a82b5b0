"""The readers and writers of the lock, the trial log and answer.json."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.model.errors import InputError
from builder.model.formats.answer import answer_text, parse_answer
from builder.model.formats.lock import lock_text, parse_lock
from builder.model.formats.trial_log import header_line, parse_trial_log, trial_line
from builder.model.trial import LoggedTrial, Outcome, Purpose, Trial
from tests.released.support import RELEASE, read_json
from tests.support import TESTS, assert_refused, envbuild, write
from tests.unit.locks import a_lock
from tests.unit.simulation import known_good

RELEASED = TESTS / "released"
LOCKS = sorted(RELEASED.glob("*/locks/*/envbuild.lock"))
LOGS = sorted(RELEASED.glob("*/trial-logs/*/trials.jsonl"))
ANSWERS = sorted(RELEASED.glob("*/*/results/answer.json"))
FREE_KEYS = ("variables", "packages")
"""An object under one of these names has the user's own keys, and no fixed fields."""


def folder_name(path):
    return path.parent.name


def test_there_are_released_files_of_each_kind():
    assert LOCKS and LOGS and ANSWERS


@pytest.mark.parametrize("path", LOCKS, ids=folder_name)
def test_a_released_lock_is_written_back_byte_for_byte(path):
    text = path.read_text()
    assert lock_text(parse_lock(text, "it")) == text


@pytest.mark.parametrize("path", LOGS, ids=folder_name)
def test_a_released_trial_log_is_written_back_byte_for_byte(path):
    text = path.read_text()
    contents = parse_trial_log(text, "it")
    lines = [trial_line(logged) for logged in contents.trials]
    assert header_line(contents.installed) + "".join(lines) == text


@pytest.mark.parametrize("path", ANSWERS, ids=lambda path: path.parent.parent.name)
def test_a_released_answer_is_written_back_byte_for_byte(path):
    text = path.read_text()
    assert answer_text(parse_answer(text, a_lock(), "it")) == text


@given(message=st.text(st.characters(categories=["L", "C", "Z", "P"])))
def test_any_message_survives_the_trial_log(message):
    """A path that is not UTF-8 reaches a message as lone surrogates, and U+2028 is a line break to some readers."""
    message = json.loads(json.dumps(message))  # The probe's messages have come through JSON once already.
    trial = Trial(outcome=Outcome.EXCEPTION, message=message)
    logged = LoggedTrial(key="k", purpose=Purpose.SCRIPT, environment=known_good("2.10.1"), trial=trial)
    assert parse_trial_log(header_line([]) + trial_line(logged), "it").trials == [logged]


def objects_in(data):
    """Yields each object with fixed fields, and of a list only the first item's."""
    if isinstance(data, list) and data:
        yield from objects_in(data[0])
    if isinstance(data, dict):
        yield data
        for name, value in data.items():
            if not (name in FREE_KEYS and isinstance(value, dict)):
                yield from objects_in(value)


def damaged(data):
    """Yields the data with one field missing, of the wrong type or unknown, and the name that the error must give."""
    data = copy.deepcopy(data)
    for fields in objects_in(data):
        for name, value in list(fields.items()):
            del fields[name]
            yield json.dumps(data), name
            fields[name] = [[]]
            yield json.dumps(data), name
            fields[name] = value
        fields["surprise"] = 1
        yield json.dumps(data), "surprise"
        del fields["surprise"]


def assert_each_is_refused_by_name(data, parse):
    for text, name in damaged(data):
        with pytest.raises(InputError, match=f"the file.*{name}") as refusal:
            parse(text)
        assert refusal.value.hint


def test_a_bad_field_of_a_lock_is_named():
    data = json.loads(lock_text(a_lock(gpu=True)))
    assert_each_is_refused_by_name(data, lambda text: parse_lock(text, "the file"))


def test_a_bad_field_of_a_trial_log_is_named():
    folder = read_json(RELEASE / "searches.json")["numpy"]["folder"]
    header, failure, *_ = (RELEASE / "trial-logs" / folder / "trials.jsonl").read_text().splitlines()
    assert json.loads(failure)["trial"]["causes"] and json.loads(failure)["trial"]["location"]
    assert_each_is_refused_by_name(json.loads(header), lambda text: parse_trial_log(text, "the file"))
    assert_each_is_refused_by_name(json.loads(failure), lambda text: parse_trial_log(f"{header}\n{text}", "the file"))


def test_a_bad_field_of_an_answer_is_named():
    data = json.loads(ANSWERS[0].read_text())
    assert_each_is_refused_by_name(data, lambda text: parse_answer(text, a_lock(), "the file"))


@pytest.mark.parametrize("text", ["", "[]", "null", '"format"', "[" * 100_000])
def test_what_is_not_an_object_is_refused(text):
    with pytest.raises(InputError, match="not a valid envbuild lock"):
        parse_lock(text, "it")
    with pytest.raises(InputError, match="not a trial log"):
        parse_trial_log(text, "it")


def test_the_command_line_names_the_field_and_the_next_step(project):
    data = json.loads(lock_text(a_lock()))
    del data["packages"][0]["files"][0]["sha256"]
    write(project, {"a.lock": json.dumps(data)})
    result = envbuild("render", "--lock", "a.lock")
    assert_refused(result, 2, "a.lock is not a valid", "`sha256`", "packages[0].files[0]", "Restore it")
