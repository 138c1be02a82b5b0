"""Reporting the paths that the script asks for, whether or not they exist, and any input that cannot be recorded.

supervisor/read_watch.py sees from outside what is really read, by native code too. A missing file shows only here.
"""

import functools
import os
import sys
from types import FrameType
from typing import Any, Optional, Set, Tuple

from .. import channel
from ..paths import MOST_PATTERNS, Consulted, listing_of
from .patching import around, around_function, classes

_AUDITED = frozenset(["open", "os.listdir", "os.scandir", "glob.glob", "sqlite3.connect"])
_NETWORK = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
_FOREIGN_CODE = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "ctypes.dlopen")
_UNRECORDED_INPUTS = frozenset(_NETWORK + _FOREIGN_CODE)
"""The audit events of inputs that nothing records: a server's answer, or what another program or library reads."""
_consulted = Consulted()
_replaced: Set[str] = set()
"""The files that the script emptied as it opened them."""


def install() -> None:
    for name in ("exists", "isfile", "isdir", "getsize"):
        around_function(os.path, name, _asking_for_file)
    if hasattr(sys, "addaudithook"):  # Python has it from 3.8 on.
        sys.addaudithook(_audit)
    else:
        channel.send("unrecorded")


def patch_pathlib(module: Any, training: Any) -> None:
    for path_class in classes(module, "Path", "PathBase"):
        for name in ("exists", "is_file", "is_dir"):
            around(path_class, name, _asking_for_file)


def patch_file_io(module: Any, training: Any) -> None:
    """Reports the paths that are given to `tf.io.gfile`."""
    around(module, "file_exists_v2", _asking_for_file)
    around(module, "get_matching_files_v2", _asking_for_matches)
    for file_class in classes(module, "FileIO"):
        around(file_class, "__init__", _opening_with_gfile)


def patch_file_ops(module: Any, training: Any) -> None:
    """Reports the paths that are given to the readers of tf.data, `tf.io.read_file` and `Dataset.list_files`."""
    for name in ("_create_or_validate_filenames_dataset", "read_file"):
        around(module, name, functools.partial(_given_paths, _report_file))
    around(module, "matching_files", functools.partial(_given_paths, lambda pattern: _report(_absolute(pattern))))


def patch_native_reader(module: Any, training: Any) -> None:
    """Reports the files that h5py and OpenCV open in native code, which Python's audit hook does not see."""
    for name in ("make_fid", "imread"):
        around(module, name, _asking_for_file)


def _given_paths(report: Any, original: Any, *args: Any, **kwargs: Any) -> Any:
    paths: Any = args[0] if args else next(iter(kwargs.values()), None)
    if type(paths).__name__ == "EagerTensor":
        paths = paths.numpy()
    if hasattr(paths, "tolist"):
        paths = paths.tolist()
    for path in paths if isinstance(paths, (list, tuple)) else [paths]:
        if not isinstance(path, (str, bytes, os.PathLike)):  # It is known only once the graph runs.
            channel.send("unrecorded")
            break
        report(path)
    return original(*args, **kwargs)


def _opening_with_gfile(original: Any, file: Any, *args: Any, **kwargs: Any) -> Any:
    given = dict(zip(("name", "mode"), args), **kwargs)
    if "w" not in str(given.get("mode")):
        _report_file(given.get("name"))
    return original(file, *args, **kwargs)


def _asking_for_file(original: Any, *args: Any, **kwargs: Any) -> Any:
    _report_file(args[0] if args else None)
    return original(*args, **kwargs)


def _asking_for_matches(original: Any, *args: Any, **kwargs: Any) -> Any:
    _report(_absolute(args[0]) if args else None)
    return original(*args, **kwargs)


def _audit(event: str, arguments: Tuple[Any, ...]) -> None:
    if event in _UNRECORDED_INPUTS and not _is_for_a_librarys_import(sys._getframe()):
        channel.send("unrecorded")
    if event not in _AUDITED:
        return
    path = _absolute("." if arguments[0] is None else arguments[0])
    if not path:
        return
    if event == "glob.glob":
        _report(path)
    elif event == "sqlite3.connect":
        name = os.fsdecode(arguments[0])
        database = name[len("file:") :].partition("?")[0] if name.startswith("file:") else name
        if database:
            _report_file(database)
            _report_file(database + "-wal")
    elif event == "open" and arguments[2] & os.O_TRUNC:
        if path not in _replaced and len(_replaced) < MOST_PATTERNS:
            _replaced.add(path)
            channel.send("replaced", path=path)
    elif event == "open":
        _report_file(path)
    elif channel.is_users_file(sys._getframe(1).f_code.co_filename) or not _is_searched_for_modules(path):
        _report(listing_of(path))


def _is_for_a_librarys_import(frame: Optional[FrameType]) -> bool:
    """Tells whether the frame runs as part of a library's import.

    Libraries load native code and ask about the processor as they are imported, which is no input of a trial.
    """
    while frame and not channel.is_users_file(frame.f_code.co_filename):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False


def _is_searched_for_modules(folder: str) -> bool:
    """Tells whether Python lists this folder to import from it. A new file there is no reason to repeat a trial."""
    is_package = os.access(os.path.join(folder, "__init__.py"), os.F_OK)
    return is_package or any(_absolute(entry or ".") == folder for entry in sys.path)


def _absolute(path: Any) -> Optional[str]:
    try:
        return os.path.abspath(os.fsdecode(path))
    except (TypeError, OSError):  # It is a descriptor, or the working folder is gone.
        return None


def _report_file(name: Any) -> None:
    path = _absolute(name)
    if path:
        _report(_consulted.pattern_for_file(path))


def _report(pattern: Optional[str]) -> None:
    was_complete = not _consulted.has_left_some_out
    if pattern and _consulted.add(pattern):
        channel.send("consulted", pattern=pattern)
    elif was_complete and _consulted.has_left_some_out:
        channel.send("unrecorded")
