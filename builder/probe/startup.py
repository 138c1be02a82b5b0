"""What a watched interpreter does before the script's first line. It imports no TensorFlow and starts no thread."""

import json
import os
import sys

from . import channel, errors, guards, hooks, path_hooks, process_hooks
from .budget import Budget
from .comparing import Comparing
from .training import Training


def start(folder: str) -> None:
    with open(os.path.join(folder, "job.json")) as file:
        job = json.load(file)
    channel.connect(folder)
    sys.excepthook = errors.report_uncaught
    process_hooks.install(folder)
    path_hooks.install()
    guards.watch(job["guards"])
    comparing = Comparing(job["comparison"]["seed_shift"]) if job["comparison"] else None
    hooks.install(Training(Budget(job["budget"]), needs_gpu=job["needs_gpu"], comparing=comparing))
