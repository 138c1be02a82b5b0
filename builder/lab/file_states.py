"""Fingerprints of the files that a glob pattern matches."""

import glob
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from builder.model.fingerprint import fingerprint

LARGEST_HASHED = 10**6
"""A single file up to this size is known by its content, so that a checkout or a `touch` changes nothing."""


def file_state(pattern: str, *, contents_only: bool = False, unless_changed_since: float | None = None) -> str:
    """Returns a fingerprint of what the pattern matches now. Older logs hold that of the `contents_only`."""
    if "\0" in pattern:
        return ""
    matches = sorted(glob.iglob(pattern, recursive=True))
    contents: list[object] = []
    details: list[object] = []
    for match in matches:
        contents.append(match)
        with suppress(OSError):  # It is a dangling link, or is not readable.
            status = os.stat(match)
            details.append(status.st_mode)
            if not os.path.isfile(match):
                continue
            if unless_changed_since and unless_changed_since < status.st_mtime <= time.time():
                contents.append("changed during the trial")
            elif len(matches) == 1 and status.st_size <= LARGEST_HASHED:
                contents.append(hashlib.sha256(Path(match).read_bytes()).hexdigest())
            else:
                contents.append([status.st_size, status.st_mtime_ns])
                details.append(status.st_ctime_ns)  # A copy can keep the other time.
    if contents_only:
        return fingerprint(contents)
    return fingerprint([contents, details, _surroundings(pattern, is_missing=not matches)])


def _surroundings(pattern: str, *, is_missing: bool) -> list[object]:
    """Returns the hidden names in a folder's listing, and whether a missing file has a folder to be made in."""
    folder, name = os.path.split(pattern)
    found: list[object] = []
    if name == "*":
        found += sorted(glob.iglob(os.path.join(folder, ".*"), recursive=True))
    if is_missing:
        found += [os.access(each, os.W_OK) for each in sorted(glob.iglob(folder, recursive=True))]
    return found
