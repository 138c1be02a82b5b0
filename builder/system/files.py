"""Reading files as people save them, and writing ours so that a crash leaves no half of one."""

import codecs
import json
import os
import secrets
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from builder.model.errors import InputError
from builder.model.fingerprint import fingerprint

MAX_INPUT_BYTES = 5 * 2**20
MAX_YAML_DEPTH = 20
NO_BREAK_SPACE = "\u00a0"
"""It comes along when a file is copied from a web page."""


def encoding_of(start: bytes) -> str:
    """The encoding of a file that starts so. PowerShell's `>` writes UTF-16, and Notepad may add a BOM."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    head = start[:400]
    for encoding, high_bytes in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return encoding
    return "utf-8-sig"


def read_bytes(path: Path, limit: int = MAX_INPUT_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from None
    if len(data) > limit:
        raise InputError(f"{path} is over the limit of {limit // 2**20} MB.", "Check that it is the right file.")
    return data


def read_text(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    data = read_bytes(path, limit)
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a")


def read_yaml(path: Path) -> Any:
    """A user's YAML, with every scalar as text. Aliases are refused: a few lines of them can fill the memory."""
    text = read_text(path).replace(NO_BREAK_SPACE, " ")
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > MAX_YAML_DEPTH:
                where = f"{path}:{event.start_mark.line + 1}" if event.start_mark else path
                raise InputError(
                    f"{where}: YAML aliases, and nesting over {MAX_YAML_DEPTH} levels, are not accepted.",
                    "Write the values out.",
                )
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}:{mark.line + 1}" if mark else str(path)
        raise InputError(f"{where}: not valid YAML: {getattr(error, 'problem', error)}.", "Mend that line.") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomli  # Slow to import, and `explain` has no use for it.

    try:
        return tomli.loads(text.replace(NO_BREAK_SPACE, " "))
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "Mend that line.") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path).replace(NO_BREAK_SPACE, " "))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.", "Mend that line, or write the file again.") from None


def write_atomically(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Waiting for the disk can take seconds during an install, so what a reboot voids anyway is not `durable`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_once(parent: Path, files: Mapping[str, str]) -> Path:
    """Returns a folder that holds the files. It is named after them, so a file that is there already is right."""
    folder = parent / fingerprint(files)
    for name, text in files.items():
        if not (folder / name).is_file():
            write_atomically(folder / name, text)
    return folder


def remove_tree(folder: Path) -> None:
    """Removes a folder and all that is in it, as far as the user's permissions allow."""
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # An overlay leaves a folder with no permissions, and a script may do so too.
    for parent, names, _ in os.walk(folder):
        for name in names:
            path = Path(parent, name)
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
            with suppress(OSError):
                path.rmdir()
    shutil.rmtree(folder, ignore_errors=True)
