"""Keeping a script's output in bounded memory."""

import pytest

from builder.runtime.output import LOG_BYTES, OutputLog
from tests.unit.recorded_progress import record_progress


def logged(data, piece_size):
    log = OutputLog()
    for start in range(0, len(data), piece_size):
        log.write(data[start : start + piece_size])
    return log.text()


@pytest.mark.parametrize("piece_size", [1000, 10 * LOG_BYTES])
def test_a_long_log_keeps_its_start_and_its_end_and_says_how_much_is_missing(piece_size):
    text = logged(b"a" * LOG_BYTES + b"b" * 12345 + b"c" * LOG_BYTES, piece_size)
    assert text.split("\n") == ["a" * LOG_BYTES, "[12345 bytes left out]", "c" * LOG_BYTES]


def test_a_log_that_just_fits_is_whole_even_with_a_character_across_its_middle():
    text = "a" + "é" * (LOG_BYTES - 1) + "a"
    assert logged(text.encode(), 999) == text


def test_bytes_that_are_not_text_are_replaced():
    assert logged(b"a\xffb", 1) == "a\ufffdb"


def test_the_output_is_passed_on():
    progress = record_progress()
    OutputLog().write(b"output")
    assert progress.printed == b"output"
