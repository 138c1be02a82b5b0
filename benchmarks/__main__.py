"""python -m benchmarks [NAME ...]

It prints Markdown tables. Run it on an idle machine. The variable CASES may name some of the failures to bisect.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import bisecting
from benchmarks.commands import commands
from benchmarks.images import images
from benchmarks.overheads import overheads
from benchmarks.reading import reading

BENCHMARKS = {
    "local": bisecting.on_local,
    "slow-line": bisecting.on_a_slow_line,
    "docker": bisecting.on_docker,
    "gpu-stacks": bisecting.gpu_stacks,
    "stalls": bisecting.stalls,
    "commands": commands,
    "overheads": overheads,
    "reading": reading,
    "images": images,
}

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["DOCKER_BUILDKIT"] = "0"  # BuildKit needs a plugin that not every machine has.
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as folder:
        BENCHMARKS[name](Path(folder))
    print()
