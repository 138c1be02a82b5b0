"""python -m benchmarks [overheads] [bisecting]: prints Markdown tables. Run it on a machine that is otherwise idle."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.bisecting import bisecting
from benchmarks.overheads import overheads

BENCHMARKS = {"overheads": overheads, "bisecting": bisecting}

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["DOCKER_BUILDKIT"] = "0"  # The builder that envbuild uses, so that all three ways pay the same for a layer.
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as folder:
        BENCHMARKS[name](Path(folder))
    print()
