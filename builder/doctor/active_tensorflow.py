"""Recording the user's own TensorFlow: the libraries that it would load, and a real convolution."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from builder import resources
from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.catalog.releases import nearest_release
from builder.doctor.machine import ActiveTensorflow
from builder.model.framework import default_framework
from builder.model.versions import major, numbers
from builder.requirements.formats.active_environment import active_prefix, site_packages
from builder.system import subprocesses

CONVOLUTION_SECONDS = 180
FIRST_CUDNN_WITH_ZLIB = (8, 3)
KEPT_OUTPUT = 4000
_SCRIPT = str(resources.PROBE / "scripts" / "convolution.py")
_CUDNN_8_PARTS = ("ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train")


def examine_active() -> ActiveTensorflow | None:
    """Returns None unless a virtual or conda environment is active and holds TensorFlow."""
    prefix = active_prefix()
    if not prefix:
        return None
    version = _installed_tensorflow(prefix)
    python = _interpreter(prefix)
    if not (version and python):
        return None

    windows = sys.platform == "win32"
    built_for = Combinations(default_framework()).of(nearest_release(default_framework(), version).version).built_for
    folders = _search_path(prefix)
    libraries = {name: copies(name, folders) for name in library_names(*built_for, windows=windows)}
    cuda = _version_of("cudart", libraries, python)
    cudnn = _version_of("cudnn", libraries, python)
    if windows and cudnn and numbers(cudnn) >= FIRST_CUDNN_WITH_ZLIB:
        libraries["zlibwapi.dll"] = copies("zlibwapi.dll", folders)[:1]  # Any copy will do, so none shadows another.

    exit_code, output = _convolve(python)
    device = re.search(r"^convolving on (\w+)", output, re.MULTILINE)
    return ActiveTensorflow(
        prefix=str(prefix),
        tensorflow=version,
        cuda=cuda,
        cudnn=cudnn,
        libraries=libraries,
        device=device[1] if device else None,
        exit_code=exit_code,
        output="" if exit_code == 0 else output[-KEPT_OUTPUT:],
    )


def library_names(cuda: str, cudnn: str, *, windows: bool) -> list[str]:
    """Returns the files that a TensorFlow which was built for these versions loads."""
    names = list(cuda_stacks.libraries(cuda, cudnn))
    if major(cudnn) == "8":
        names += [f"libcudnn_{part}.so.8" for part in _CUDNN_8_PARTS]
    if windows:
        return [_dll_name(name) for name in names]
    return names


def copies(name: str, folders: Iterable[Path]) -> list[str]:
    """Returns the different files of this name. A copy of the same size hides nothing, so it is left out."""
    by_size: dict[int, str] = {}
    for folder in folders:
        path = folder / name
        if os.path.isfile(path):
            by_size.setdefault(path.stat().st_size, str(path))
    return list(by_size.values())


def _dll_name(linux_name: str) -> str:
    """Turns libcudart.so.11.0 into cudart64_110.dll."""
    stem, version = linux_name.removeprefix("lib").split(".so.")
    return f"{stem}64_{version.replace('.', '')}.dll"


def _installed_tensorflow(prefix: Path) -> str | None:
    folders = [str(folder) for folder in site_packages(prefix)]
    for distribution in metadata.distributions(path=folders):
        name = (distribution.name or "").lower().replace("_", "-")
        if default_framework().is_listed_as(name):
            return distribution.version
    return None


def _interpreter(prefix: Path) -> Path | None:
    for name in ("bin/python", "Scripts/python.exe", "python.exe"):
        if (prefix / name).exists():
            return prefix / name
    return None


def _search_path(prefix: Path) -> list[Path]:
    """Returns the folders in which TensorFlow looks for its libraries, in their order."""
    if sys.platform == "win32":
        return _folders_in("PATH")
    folders = _folders_in("LD_LIBRARY_PATH")
    for site in site_packages(prefix):
        folders += sorted(site.glob("nvidia/*/lib"))
    folders.append(prefix / "lib")
    loader_cache = subprocesses.output("/sbin/ldconfig", "-p")
    folders += [Path(folder) for folder in re.findall(r"=> (/.*)/libcu", loader_cache)]
    return list(dict.fromkeys(folders))


def _folders_in(variable: str) -> list[Path]:
    return [Path(folder) for folder in os.environ.get(variable, "").split(os.pathsep) if folder]


def _version_of(stem: str, libraries: dict[str, list[str]], python: Path) -> str | None:
    """Asks the copy of a library that would be loaded for its version."""
    for name, paths in libraries.items():
        if paths and re.match(rf"(lib)?{stem}(64|\.so)", name):
            return subprocesses.output(str(python), _SCRIPT, stem, paths[0]).strip() or None
    return None


def _convolve(python: Path) -> tuple[int | None, str]:
    """Runs a convolution, and returns its exit code, or None if it hung, and its output."""
    try:
        done = subprocesses.run([python, _SCRIPT], timeout=CONVOLUTION_SECONDS, errors_in_output=True)
    except subprocess.TimeoutExpired as hung:
        return None, hung.output
    return done.returncode, done.stdout
