"""Removing secrets from the files that a trial wrote, which are kept in its folder."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from builder.redaction.text import Secrets
from builder.system.files import write_atomically

SHORTEST_IN_BINARY = 6
"""The shortest secret to look for in a binary file. A shorter one would turn up among weights by chance."""
MOST_UNPACKED_BYTES = 2**27
_GZIP_START = b"\x1f\x8b"
_ZIP_START = b"PK\x03\x04"


def redact_kept_files(folder: Path, secrets: Secrets) -> None:
    """Redacts each file's name and content. An archive that holds a secret is removed, since an edit would break it."""
    forms = [form.encode(errors="replace") for form in secrets.forms if len(form) >= SHORTEST_IN_BINARY]
    for parent, folders, files in os.walk(folder, topdown=False):
        for name in (*files, *folders):
            path = Path(parent, name)
            if path.is_file() and not path.is_symlink():
                _redact_file(path, secrets, forms)
            if (new_name := secrets.redacted(name)) != name and os.path.lexists(path):
                while os.path.lexists(path.with_name(new_name)):
                    new_name = f"_{new_name}"
                path.rename(path.with_name(new_name))


def _redact_file(path: Path, secrets: Secrets, forms: list[bytes]) -> None:
    try:
        data = path.read_bytes()
        if data.startswith((_GZIP_START, _ZIP_START)):
            if forms and any(form in member for member in _unpacked(path, data) for form in forms):
                path.unlink()
        elif (clean := _redacted(data, secrets, forms)) != data:
            write_atomically(path, clean, durable=False)
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        path.unlink()  # What cannot be read cannot be shown to be free of secrets.


def _redacted(data: bytes, secrets: Secrets, forms: list[bytes]) -> bytes:
    """Returns the data without secrets. A binary file keeps its length, so that the offsets in it stay right."""
    if b"\0" not in data and not data.startswith(b"\x80"):  # A small pickle may hold no null.
        return secrets.redacted(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    for form in forms:
        data = data.replace(form, b"*" * len(form))
    return data


def _unpacked(path: Path, data: bytes) -> Iterator[bytes]:
    """Yields the content of each of an archive's files."""
    if data.startswith(_GZIP_START):
        with gzip.open(path) as packed:
            content = packed.read(MOST_UNPACKED_BYTES + 1)
        _refuse_too_much(len(content))
        yield content
        return
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        _refuse_too_much(sum(member.file_size for member in members))
        contents = [member.filename.encode(errors="replace") + archive.read(member) for member in members]
    yield from contents


def _refuse_too_much(size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise ValueError("The archive is too large to search.")
