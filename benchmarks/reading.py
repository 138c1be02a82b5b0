"""How long `explain --lookup` takes to find the release behind an error, and how much it downloads."""

import json
import os
import subprocess
import time
from pathlib import Path

from benchmarks.measuring import ENVBUILD, heading, row
from builder.model.wording import human_size

ERRORS = {
    "a module of Keras": "ImportError: cannot import name 'np_utils' from 'keras.utils'",
    "a module of TensorFlow": "AttributeError: module 'tensorflow' has no attribute 'estimator'",
    "a message of Keras": (
        "ValueError: decay is deprecated in the new Keras optimizer, please check the docstring for valid arguments, "
        "or use the legacy optimizer, e.g., tf.keras.optimizers.legacy.Adam."
    ),
    "an attribute in Pillow": "AttributeError: module 'PIL.Image' has no attribute 'ANTIALIAS'",
    "a star import in SciPy": "ImportError: cannot import name 'triu' from 'scipy.linalg'",
    "a name that no TensorFlow 2 has": "AttributeError: module 'tensorflow' has no attribute 'placeholder'",
}


def reading(folder: Path) -> None:
    heading("looked for", "pin", "cold", "warm", "read from wheels")
    for number, (title, message) in enumerate(ERRORS.items()):
        variables = {**os.environ, "ENVBUILD_CACHE_DIR": str(folder / str(number))}
        cold, pin = _look_up(message, variables)
        warm, _ = _look_up(message, variables)
        usage = subprocess.run([ENVBUILD, "cache", "--json"], env=variables, capture_output=True, check=True)
        row(title, pin, f"{cold:.1f} s", f"{warm:.1f} s", human_size(json.loads(usage.stdout)["bytes"]))


def _look_up(message: str, variables: dict[str, str]) -> tuple[float, str]:
    """Returns the seconds that the whole command took, and the pin that it named."""
    command = [ENVBUILD, "explain", "-", "--lookup", "--json"]
    started = time.monotonic()
    done = subprocess.run(command, input=message, env=variables, capture_output=True, text=True, check=True)
    seconds = time.monotonic() - started
    found = json.loads(done.stdout)["lookup"]
    return seconds, found["requirements"][0] if found else "none"
