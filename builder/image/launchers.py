"""The scripts in a prefix's bin/ folder, which name the Python that installed them."""

import base64
import csv
import hashlib
import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from builder.system.files import write_atomically

_THROUGH_THE_SHELL = rb"""#!/bin/sh\n'''exec' .* "\$0" "\$@"\n' '''"""
"""uv starts a script so if the path of its Python is long or has a space."""


def point_launchers_at(python: str, prefix: Path, *, in_place_of: Path) -> None:
    """Leaves the scripts, and the lists of installed files, as they would be had `python` installed them."""
    start = re.compile(_THROUGH_THE_SHELL + b"|#!" + re.escape(os.fsencode(in_place_of)))
    python_folder = os.fsencode(in_place_of.parent.parent.name)
    changed = {}
    for script in prefix.glob("bin/*"):
        content = script.read_bytes() if script.is_file() else b""
        found = start.match(content)
        if found and python_folder in found[0]:
            content = f"#!{python}".encode() + content[found.end() :]
            write_atomically(script, content, durable=False)
            script.chmod(0o755)
            changed[f"../../../bin/{script.name}"] = content
    for record in prefix.glob("lib/python*/site-packages/*.dist-info/RECORD"):
        _update_record(record, changed)


def _update_record(record: Path, changed: Mapping[str, bytes]) -> None:
    with record.open(encoding="utf-8", newline="") as lines:
        rows = [row for row in csv.reader(lines) if row]
    if not any(row[0] in changed for row in rows):
        return
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        if content := changed.get(row[0]):
            checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            writer.writerow([row[0], f"sha256={checksum}", len(content)])
        else:
            writer.writerow(row)
    write_atomically(record, text.getvalue(), durable=False)
