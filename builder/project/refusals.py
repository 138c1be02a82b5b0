"""Refusing, before any download, code that is sure to run and that no environment can run."""

import sys

from builder.model.errors import InputError
from builder.project.program import Program


def refuse_the_impossible(program: Program) -> None:
    for mention in program.code.tensorflow_1:
        raise InputError(
            f"{program.place_of(mention)} uses {mention.text}, which only TensorFlow 1 has; envbuild starts at 2.1.",
            "Port it with `tf_upgrade_v2`: most of version 1 lives on as tf.compat.v1, though tf.contrib does not.",
        )
    for mention in program.code.windows_paths:
        if "CUDA" not in mention.text and "Graphviz" not in mention.text:  # Added to PATH, and harmless on Linux.
            there = "mounted at" if sys.platform == "win32" else "under WSL2"
            raise InputError(
                f"{program.place_of(mention)} names the Windows path {mention.text}, and trials run on Linux.",
                f"Use a path relative to the script, or the drive as it is {there} /mnt/{mention.text[0].lower()}.",
            )
