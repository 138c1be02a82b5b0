"""Refusing, before any download, code that is sure to run and that no environment can run."""

import sys

from builder.model.errors import InputError
from builder.project.program import Program

_ADDED_TO_PATH = ("CUDA", "Graphviz")
"""Scripts add these programs' Windows folders to PATH, which is harmless on Linux."""


def refuse_the_impossible(program: Program) -> None:
    _refuse_tensorflow_1(program)
    _refuse_windows_paths(program)


def _refuse_tensorflow_1(program: Program) -> None:
    if not program.code.tensorflow_1:
        return
    mention = program.code.tensorflow_1[0]
    raise InputError(
        f"{program.place_of(mention)} uses {mention.text}, which only TensorFlow 1 has; envbuild starts at 2.1.",
        "Port it with `tf_upgrade_v2`: most of version 1 lives on as tf.compat.v1, though tf.contrib does not.",
    )


def _refuse_windows_paths(program: Program) -> None:
    for mention in program.code.windows_paths:
        if any(name in mention.text for name in _ADDED_TO_PATH):
            continue
        drive = mention.text[0].lower()
        there = "mounted at" if sys.platform == "win32" else "under WSL2"
        raise InputError(
            f"{program.place_of(mention)} names the Windows path {mention.text}, and trials run on Linux.",
            f"Use a path relative to the script, or the drive as it is {there} /mnt/{drive}.",
        )
