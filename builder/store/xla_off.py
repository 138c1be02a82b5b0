"""The files with which an environment obeys the "XLA off" switch, in the store and in an image alike."""

from builder.model.lock import Lock
from builder.model.variables import XLA_OFF
from builder.system import resources

_MODULE = "envbuild_xla_off"
# Python runs this line at start-up. The variable can still turn the switch off for one run.
_START_UP_LINE = f"import os; os.environ.get('{XLA_OFF}') == '1' and __import__('{_MODULE}')\n"


def xla_off_files(lock: Lock) -> dict[str, str]:
    """Returns the text of each file by its name in site-packages. A lock without the switch needs none."""
    if XLA_OFF not in lock.variables:
        return {}
    source = (resources.PROBE / "scripts" / "xla_off.py").read_text(encoding="utf-8")
    return {f"{_MODULE}.py": source, f"{_MODULE}.pth": _START_UP_LINE}
