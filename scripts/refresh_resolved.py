"""Rewrites envs/tensorflow/resolved.yaml and envs/sizes.yaml, from an index that gives upload times and sizes."""

import argparse
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path

from builder import resources
from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.catalog.keras import TENSORFLOW
from builder.catalog.packages import MEGABYTE
from builder.catalog.releases import Release, all_releases
from builder.index.releases import USABLE_PLATFORM, Index, Upload, by_version
from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.model.framework import default_framework
from builder.model.versions import numbers
from builder.resolve.locker import Locker, LockRequest
from builder.store.installer import Installer
from builder.store.store import Store

RESOLVED_HEADER = """\
# What each TensorFlow release resolves to as of its own day, for indexes that give no upload times. The first Python
# has every package, and the others what differs from it. scripts/refresh_resolved.py rewrites this file.
"""
SIZES_HEADER = """\
# The megabytes of large wheels, for indexes that give no sizes. A figure holds from its version up to the next one.
# scripts/refresh_resolved.py rewrites this file.
"""
OTHER_LARGE_PACKAGES = (
    "catboost jaxlib lightgbm llvmlite mediapipe nvidia-cufile-cu12 nvidia-cusparselt-cu12 nvidia-nvshmem-cu12 "
    "onnxruntime onnxruntime-gpu opencv-contrib-python opencv-python opencv-python-headless pandas pyarrow ray "
    "scikit-image scikit-learn scipy tensorflow-directml-plugin torch triton xgboost"
)
SMALLEST_LISTED_MEGABYTES = 5
TOLERANCE = 0.15
"""A version gets a figure of its own only if its size differs from the last one by more than this share."""


def resolved_rows(release: Release, locker: Locker, combinations: Combinations) -> dict[str, dict[str, str]]:
    """Returns the versions on the combination's Python, and what differs from them on each other Python."""
    first = combinations.python_for(release)
    rows = {first: versions_on(first, release, locker)}
    for python in release.pythons:
        changed = dict(sorted(versions_on(python, release, locker).items() - rows[first].items()))
        if changed:
            rows[python] = changed
    return rows


def versions_on(python: str, release: Release, locker: Locker) -> dict[str, str]:
    lock = locker.lock(LockRequest(release=release, python=python))
    if not lock.as_of:
        sys.exit("This index gives no upload times. Set UV_DEFAULT_INDEX to one that does.")
    return {package.name: package.version for package in lock.packages if package.name != TENSORFLOW}


def size_steps(uploads: Iterable[Upload]) -> dict[str, int]:
    """Returns the megabytes of the largest wheel for Linux, at each version where that changes markedly."""
    steps: dict[str, int] = {}
    last = 0
    for version, files in sorted(by_version(uploads).items(), key=lambda item: numbers(item[0])):
        sizes = [file.size for file in files if any(USABLE_PLATFORM.fullmatch(tag.platform) for tag in file.wheel_tags)]
        if not sizes:
            continue
        megabytes = -(-max(sizes) // MEGABYTE)
        if abs(megabytes - last) > max(last * TOLERANCE, 2) or not steps:
            steps[version] = last = megabytes
    return steps


def packages_to_measure() -> list[str]:
    names = {
        *default_framework().builds,
        *default_framework().companions,
        *default_framework().tied.keys(),
        *OTHER_LARGE_PACKAGES.split(),
    }
    for cuda in cuda_stacks.toolkit_versions():
        cudnns = [cuda_stacks.cudnn(version, cuda) for version in cuda_stacks.cudnn_versions(cuda)]
        for source in (cuda_stacks.toolkit(cuda), *cudnns):
            names.update(wheel.partition("==")[0] for wheel in source.wheels)
    return sorted(names)


def sizes_text(index: Index) -> str:
    text = SIZES_HEADER
    for name in packages_to_measure():
        steps = size_steps(index.uploads(name))
        if max(steps.values(), default=0) >= SMALLEST_LISTED_MEGABYTES:
            text += flow_mapping(name, steps, indent="")
    return text


def resolved_text(locker: Locker, combinations: Combinations) -> str:
    text = RESOLVED_HEADER
    for release in all_releases(default_framework()):
        print(f"TensorFlow {release.version}", file=sys.stderr)
        text += f"{release.version}:\n"
        for python, versions in resolved_rows(release, locker, combinations).items():
            text += flow_mapping(python, versions, indent="  ")
    return text


def flow_mapping(key: str, values: Mapping[str, object], *, indent: str) -> str:
    """Returns the YAML in lines of at most 120 characters. No line ends between a name and its value."""
    entries = ", ".join(f"{name}:\0{value}" for name, value in values.items())
    lines = textwrap.wrap(
        f"{key}: {{{entries}}}", 120, initial_indent=indent, subsequent_indent=f"{indent}  ", break_on_hyphens=False
    )
    return "".join(line.replace("\0", " ") + "\n" for line in lines)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    combinations = Combinations(default_framework())
    with tempfile.TemporaryDirectory() as cache:
        uv = Uv(download_variables())
        interpreter = Installer(Store(), uv).interpreter
        locker = Locker(cache=Path(cache), uv=uv, combinations=combinations, interpreter=interpreter)
        texts = {
            "sizes.yaml": sizes_text(locker.index),
            "tensorflow/resolved.yaml": resolved_text(locker, combinations),
        }
    for name, text in texts.items():
        (resources.folder("envs") / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
