"""setup.py. It is read and never run: it is a stranger's code, and would judge the platform by this machine."""

import os
import re
from pathlib import Path
from typing import Any

from builder.project.formats.package_file import PackageFile
from builder.project.formats.pyproject import folders_of_package_dir
from builder.project.formats.static_values import UNKNOWN_KEYWORDS, Computed, Interpreter
from builder.system.files import read_text

_COMPUTES = "computes its requirements, and envbuild does not run it"
_TENSORFLOW_PIN = re.compile(r"""["'](tensorflow(?:[-_][cg]pu)? *[<>=~]=? *\d[\d.*<>=~!, ]*)["']""")


def read_setup_py(path: Path) -> PackageFile:
    interpreter = Interpreter(path.parent)
    try:
        interpreter.run_file(path, {})
    except SyntaxError as error:
        return PackageFile(path, unread=f"is not valid Python 3 at line {error.lineno}")
    except (ValueError, RecursionError):
        return PackageFile(path, unread=_COMPUTES)
    arguments = interpreter.setup_arguments
    if arguments is None and not re.search(r"setuptools|distutils|\bsetup\(", read_text(path)):
        return PackageFile(path, describes_package=False)  # It is some other script of that name.
    if arguments is None:
        return PackageFile(path, unread=_COMPUTES)

    package = PackageFile(path, name=_text(arguments.get("name")), version=_text(arguments.get("version")))
    package.python_range = _text(arguments.get("python_requires")) or ""
    package.has_extensions = bool(arguments.get("ext_modules"))
    package_dir = _table(arguments.get("package_dir"))
    package.code_folders = folders_of_package_dir({key: value for key, value in package_dir.items() if _text(value)})
    package.requirements, all_known = _lines(arguments.get("install_requires") or [], path.parent)
    if not all_known or (UNKNOWN_KEYWORDS in arguments and "install_requires" not in arguments):
        package.unread = _COMPUTES
    for name, value in _table(arguments.get("extras_require")).items():
        lines, _ = _lines(value, path.parent)
        if str(name).startswith(":"):  # This is the old way to give requirements a marker.
            package.requirements += [f"{line}; {name[1:]}" for line in lines if not re.search("^-|;", line)]
        else:
            package.extras[str(name)] = lines
    _add_tensorflow_of_other_branches(package)
    return package


def _add_tensorflow_of_other_branches(package: PackageFile) -> None:
    """A TensorFlow pin under a condition that was misjudged must not be lost in silence, so it counts as an extra."""
    code = re.sub(r"(?m)^\s*#.*", "", read_text(package.path))
    for number, pin in enumerate(_TENSORFLOW_PIN.findall(code)):
        package.extras[f"mention-{number}"] = [pin]


def _lines(value: Any, folder: Path) -> tuple[list[str], bool]:
    """Returns the requirements in a value, and whether that is all of them."""
    lines, all_known = [], True
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            lines += [line.partition(" #")[0].strip() for line in item.splitlines()]
        elif isinstance(item, Computed) and (file := item.file(folder, ".txt", ".in")):
            lines.append(f"-r {os.path.relpath(file, folder)}")
        else:
            all_known = False
    return [line for line in lines if line and not line.startswith("#")], all_known


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
