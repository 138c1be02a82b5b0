"""Reporting the paths that the script asks for, whether or not they exist.

What it really reads, natively too, the supervisor sees from outside (read_watch.py). A miss shows only here.
"""

import os
import sys
from typing import Any, Optional, Tuple

from . import channel
from .patching import around, around_function, classes
from .paths import Consulted, listing_of

_AUDITED = frozenset(["open", "os.listdir", "os.scandir", "glob.glob"])
_consulted = Consulted()


def install() -> None:
    for name in ("exists", "isfile", "isdir"):
        around_function(os.path, name, _asking_for_file)
    if hasattr(sys, "addaudithook"):  # Python has it from 3.8 on.
        sys.addaudithook(_audit)


def patch_pathlib(module: Any, training: Any) -> None:
    for path_class in classes(module, "Path", "PathBase"):
        for name in ("exists", "is_file", "is_dir"):
            around(path_class, name, _asking_for_file)


def patch_file_io(module: Any, training: Any) -> None:
    """This is the module behind `tf.io.gfile`."""
    around(module, "file_exists_v2", _asking_for_file)
    around(module, "get_matching_files_v2", _asking_for_matches)


def _asking_for_file(original: Any, *args: Any, **kwargs: Any) -> Any:
    path = _absolute(args[0]) if args else None
    if path:
        _report(_consulted.pattern_for_file(path))
    return original(*args, **kwargs)


def _asking_for_matches(original: Any, *args: Any, **kwargs: Any) -> Any:
    _report(_absolute(args[0]) if args else None)
    return original(*args, **kwargs)


def _audit(event: str, arguments: Tuple[Any, ...]) -> None:
    if event not in _AUDITED:
        return
    path = _absolute("." if arguments[0] is None else arguments[0])
    if not path:
        return
    if event == "glob.glob":
        _report(path)
    elif event == "open":
        writes_only = arguments[2] & (os.O_WRONLY | os.O_TRUNC)
        if not writes_only:
            _report(_consulted.pattern_for_file(path))
    elif channel.is_users_file(sys._getframe(1).f_code.co_filename) or not _is_searched_for_modules(path):
        _report(listing_of(path))


def _is_searched_for_modules(folder: str) -> bool:
    """Python lists these folders to import from them, and a new file there is no reason to run a trial again."""
    is_package = os.access(os.path.join(folder, "__init__.py"), os.F_OK)
    return is_package or any(_absolute(entry or ".") == folder for entry in sys.path)


def _absolute(path: Any) -> Optional[str]:
    try:
        return os.path.abspath(os.fsdecode(path))
    except (TypeError, OSError):  # It is a descriptor, or the working folder is gone.
        return None


def _report(pattern: Optional[str]) -> None:
    if pattern and _consulted.add(pattern):
        channel.send("consulted", pattern=pattern)
