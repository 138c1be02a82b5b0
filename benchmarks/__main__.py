"""python -m benchmarks [overheads] [reading] [images] [bisecting]

It prints Markdown tables. Run it on an idle machine.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.bisecting import bisecting
from benchmarks.images import images
from benchmarks.overheads import overheads
from benchmarks.reading import reading

BENCHMARKS = {"overheads": overheads, "reading": reading, "images": images, "bisecting": bisecting}

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["DOCKER_BUILDKIT"] = "0"  # BuildKit needs a plugin that not every machine has.
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as folder:
        BENCHMARKS[name](Path(folder))
    print()
