"""Becoming a command whose root is another folder. system/other_root.py writes the plan."""

import json
import os
import sys

from . import overlays

assert sys.platform == "linux"


def main(plan_file: str, *words: str) -> None:
    with open(plan_file) as file:
        plan = json.load(file)
    overlays.cover(plan_file, as_root=plan["as_root"])
    if not words:
        return
    # This Python can import nothing more, so `env` is left to search the PATH.
    os.execve("/usr/bin/env", ["env", *words], plan["variables"])
