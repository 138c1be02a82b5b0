"""Keeps `pip`, run inside an environment, away from the store and from the machine's own Python."""

from pathlib import Path

from builder import resources
from builder.store.store import Store
from builder.system.files import write_once

_PYTHON_MINORS = range(6, 20)
_PIP = '#!/bin/sh\nexec python "$(dirname "$0")/../pip.py" "$@"\n'
_UV = '#!/bin/sh\n[ "$1" = pip ] && shift\nexec python "$(dirname "$0")/../pip.py" "$@"\n'


def pip_stand_in(store: Store) -> Path:
    """Returns a folder for PYTHONPATH, with the commands for PATH in its `bin`."""
    source = (resources.PROBE / "scripts" / "pip_stand_in.py").read_text(encoding="utf-8")
    commands = {"bin/pip": _PIP, "bin/pip3": _PIP, "bin/uv": _UV}
    for minor in _PYTHON_MINORS:
        commands[f"bin/pip3.{minor}"] = _PIP
    files = {"pip.py": source, "ensurepip.py": source, **commands}
    folder = write_once(store.generated, files)
    for command in commands:
        (folder / command).chmod(0o755)
    return folder
