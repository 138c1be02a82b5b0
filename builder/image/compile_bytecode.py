"""Compile the modules in a folder to bytecode that is the same on every run and every machine.

    python compile_bytecode.py FOLDER SEEN_AS [CACHE]

SEEN_AS is where the folder will be in the image. CACHE is a folder on the same disk that keeps what was compiled.
It prints how many bytes it had to compile.
An image's Python runs this file, so it needs the standard library alone, and Python 3.6 or later.
"""

import gc
import hashlib
import importlib.util
import marshal
import multiprocessing
import os
import shutil
import struct
import sys
import warnings
from types import CodeType
from typing import Any, FrozenSet, Iterator, List, Optional, Tuple

EPOCH = 315619200
"""The date of every file in an image."""
PLAIN_FORMAT = 2
"""Later formats of `marshal` record which objects are shared, and that depends on what the process did before."""
LAST_FORMAT_WITHOUT_SLICES = 4
"""From Python 3.14 on, code holds slices, which the plain format lacks. That Python's own format is steady."""
UNCHECKED_HASH = 1


def sets_in(code: CodeType) -> Iterator[FrozenSet[Any]]:
    for constant in code.co_consts:
        if isinstance(constant, frozenset):
            yield constant
        elif isinstance(constant, CodeType):
            yield from sets_in(constant)


def serialised(code: CodeType) -> bytes:
    """Sorts the members of each set. Their own order follows their hashes, and the hash of None is an address."""
    if marshal.version > LAST_FORMAT_WITHOUT_SLICES:
        return marshal.dumps(code)
    data = marshal.dumps(code, PLAIN_FORMAT)
    for constant in sets_in(code):
        as_written = marshal.dumps(constant, PLAIN_FORMAT)
        members = b"".join(sorted(marshal.dumps(member, PLAIN_FORMAT) for member in constant))
        header = as_written[: len(as_written) - len(members)]
        data = data.replace(as_written, header + members)
    return data


def bytecode_of(source: bytes, name: str) -> Optional[bytes]:
    """Returns None for a file that does not compile. Some packages ship such files, and never import them."""
    try:
        body = serialised(compile(source, name, "exec", dont_inherit=True))
    except (SyntaxError, ValueError, RecursionError):
        return None
    if hasattr(importlib.util, "source_hash"):
        header = struct.pack("<I", UNCHECKED_HASH) + importlib.util.source_hash(source)
    else:  # Python 3.6 compares the date and the size of the source.
        header = struct.pack("<II", EPOCH, len(source))
    return importlib.util.MAGIC_NUMBER + header + body


def proof_of(kept: str, bytecode: bytes) -> str:
    """Each file in the cache has a second name, which holds the hash of its content."""
    return f"{kept}.{hashlib.sha256(bytecode).hexdigest()}"


def is_sound(kept: str) -> bool:
    try:
        with open(kept, "rb") as file:
            return os.path.exists(proof_of(kept, file.read()))
    except OSError:
        return False


def keep(target: str, kept: str, bytecode: bytes) -> None:
    """Puts the file in the cache, in place of a damaged one. Another build may be doing the same."""
    for name in (kept, proof_of(kept, bytecode)):
        draft = f"{target}.draft"
        os.link(target, draft)
        os.replace(draft, name)


def compile_module(path: str, name: str, cache: Optional[str]) -> int:
    """Returns how many bytes it has compiled."""
    with open(path, "rb") as file:
        source = file.read()
    if not hasattr(importlib.util, "source_hash") and os.stat(path).st_mtime != EPOCH:
        os.utime(path, (EPOCH, EPOCH))  # Python 3.6 takes bytecode only if the source has the date that it names.
    target = importlib.util.cache_from_source(path)
    kept = None
    if cache:
        kept = os.path.join(cache, hashlib.sha256(os.fsencode(name) + b"\0" + source).hexdigest())
        if is_sound(kept):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            try:
                os.link(kept, target)
            except PermissionError:  # Linux lets nobody link to another user's read-only file.
                shutil.copyfile(kept, target)
            return 0
    bytecode = bytecode_of(source, name)
    if bytecode is None:
        return 0
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(target, "wb") as output:
        output.write(bytecode)
    if kept:
        keep(target, kept, bytecode)
    return len(bytecode)


def main(folder: str, seen_as: str, cache: Optional[str] = None) -> None:
    modules: List[Tuple[str, str, Optional[str]]] = []
    for parent, folders, files in os.walk(os.path.join(folder, "lib")):
        if "__pycache__" in folders:  # What a package brings holds the dates of its sources.
            folders.remove("__pycache__")
            shutil.rmtree(os.path.join(parent, "__pycache__"))
        if "tests" in folders:  # No training imports a package's own tests, and pandas has more of them than code.
            folders.remove("tests")
        for file in files:
            path = os.path.join(parent, file)
            if file.endswith(".py") and os.path.isfile(path):
                modules.append((path, os.path.join(seen_as, os.path.relpath(path, folder)), cache))
    with multiprocessing.Pool() as pool:
        print(sum(pool.starmap(compile_module, modules, chunksize=16)))


warnings.simplefilter("ignore")
gc.disable()  # Compiling makes no cycles, and looking for them takes a tenth of the time.
if __name__ == "__main__":
    main(*sys.argv[1:])
