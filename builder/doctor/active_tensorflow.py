"""Recording the user's own TensorFlow: the libraries that it would load, and a real convolution."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.catalog.releases import nearest_release
from builder.doctor.machine import Active
from builder.model.versions import major, numbers
from builder.project.formats.active_environment import active_prefix, site_packages
from builder.project.needs import TENSORFLOW_NAMES
from builder.system import resources, subprocesses

CONVOLUTION_SECONDS = 180
FIRST_CUDNN_WITH_ZLIB = (8, 3)
_SCRIPT = str(resources.PROBE / "scripts" / "convolution.py")
_CUDNN_8_PARTS = [f"cudnn_{kind}_{use}" for kind in ("ops", "cnn", "adv") for use in ("infer", "train")]


def examine_active() -> Active | None:
    if not (prefix := active_prefix()):
        return None
    installed = metadata.distributions(path=list(map(str, site_packages(prefix))))
    own = (d.version for d in installed if TENSORFLOW_NAMES.fullmatch((d.name or "").lower().replace("_", "-")))
    pythons = (prefix / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    version, python = next(own, None), next(filter(Path.exists, pythons), None)
    if not (version and python):
        return None
    windows = sys.platform == "win32"
    built_for = Combinations().of(nearest_release(version).version).built_for
    folders = _search_path(prefix)
    libraries = {name: copies(name, folders) for name in library_names(*built_for, windows=windows)}
    cuda, cudnn = (_version_in(python, libraries, stem) for stem in ("cudart", "cudnn"))
    if windows and cudnn and numbers(cudnn) >= FIRST_CUDNN_WITH_ZLIB:
        libraries["zlibwapi.dll"] = copies("zlibwapi.dll", folders)[:1]
    code, output = _convolve(python)
    device = re.search(r"^convolving on (\w+)", output, re.MULTILINE)
    return Active(
        prefix=str(prefix),
        tensorflow=version,
        cuda=cuda,
        cudnn=cudnn,
        libraries=libraries,
        device=device[1] if device else None,
        exit_code=code,
        output=output[-4000:] if code != 0 else "",
    )


def library_names(cuda: str, cudnn: str, *, windows: bool) -> list[str]:
    parts = [f"lib{part}.so.8" for part in _CUDNN_8_PARTS] if major(cudnn) == "8" else []
    names = [*cuda_stacks.libraries(cuda, cudnn), *parts]
    split = (name.removeprefix("lib").split(".so.") for name in names)
    return [f"{stem}64_{version.replace('.', '')}.dll" for stem, version in split] if windows else names


def copies(name: str, folders: Iterable[Path]) -> list[str]:
    """The same file reached twice, or an identical copy, hides nothing."""
    by_size: dict[int, str] = {}
    for path in (folder / name for folder in folders):
        if os.path.isfile(path):
            by_size.setdefault(path.stat().st_size, str(path))
    return list(by_size.values())


def _search_path(prefix: Path) -> list[Path]:
    if sys.platform == "win32":
        return list(map(Path, filter(None, os.environ.get("PATH", "").split(os.pathsep))))
    wheels = [folder for site in site_packages(prefix) for folder in sorted(site.glob("nvidia/*/lib"))]
    cached = re.findall(r"=> (/.*)/libcu", subprocesses.output("/sbin/ldconfig", "-p"))
    named = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    return list(dict.fromkeys([*map(Path, named), *wheels, prefix / "lib", *map(Path, cached)]))


def _version_in(python: Path, libraries: dict[str, list[str]], stem: str) -> str | None:
    paths = next((paths for name, paths in libraries.items() if re.match(rf"(lib)?{stem}(64|\.so)", name)), [])
    return (subprocesses.output(str(python), _SCRIPT, stem, paths[0]).strip() or None) if paths else None


def _convolve(python: Path) -> tuple[int | None, str]:
    try:
        done = subprocess.run(
            [python, _SCRIPT],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=CONVOLUTION_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as hung:
        return None, (hung.stdout or b"").decode(errors="replace")
    return done.returncode, done.stdout.decode(errors="replace")
