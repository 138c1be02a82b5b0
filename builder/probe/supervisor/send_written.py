"""Runs the supervisor in a container whose files envbuild cannot see, and then sends what the script wrote there."""

import base64
import json
import os
import stat
import subprocess
import sys
import time
from typing import Iterator, Tuple

PIECE_BYTES = 2**16


def main(project: str, most_bytes: str, most_files: str, *supervisor_arguments: str) -> int:
    """Runs the supervisor, and then sends the written files as further events, the smallest first."""
    started = time.time()
    code = subprocess.call([sys.executable, sys.argv[0], *supervisor_arguments])
    room = int(most_bytes)
    for size, path in sorted(_written(project, started))[: int(most_files)]:
        room -= size
        if room < 0:
            break
        _send(path, project)
    return code


def _written(folder: str, since: float) -> Iterator[Tuple[int, str]]:
    """Yields the size and the path of each regular file that has changed since that time."""
    for parent, folders, names in os.walk(folder):
        if "__pycache__" in folders:
            folders.remove("__pycache__")
        for name in names:
            path = os.path.join(parent, name)
            if os.access(path, os.R_OK):
                status = os.lstat(path)
                # Not st_mtime: a file that was sent here keeps the one from another machine's clock.
                if stat.S_ISREG(status.st_mode) and status.st_ctime >= since:
                    yield status.st_size, path


def _send(path: str, project: str) -> None:
    """Sends a file in pieces. A short or empty piece marks its end."""
    event = {"event": "written", "path": os.path.relpath(path, project)}
    with open(path, "rb") as file:
        while True:
            piece = file.read(PIECE_BYTES)
            print(json.dumps(dict(event, data=base64.b64encode(piece).decode())))
            if len(piece) < PIECE_BYTES:
                return
