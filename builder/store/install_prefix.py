"""Install one prefix of an envbuild lock (Python, the CUDA toolkit or cuDNN), checking every file's SHA-256.

    python install_prefix.py PREFIX.json FOLDER

Needs py-rattler and uv, and nothing of envbuild: an image's build and envbuild's store both run this file.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import rattler
from rattler.networking import AuthenticationMiddleware, RetryMiddleware
from uv import find_uv_bin


def install_conda(packages: list[dict[str, Any]], folder: Path, work: Path) -> None:
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    channel = rattler.Channel("conda-forge", rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else None)
    records = []
    for package in packages:
        file, subdir = package["file"], package["subdir"]
        record = rattler.PackageRecord(
            package["name"],
            package["version"],
            rattler.BuildString(package["build"]),
            0,
            subdir,
            sha256=bytes.fromhex(file["sha256"]),
        )
        url = f"{channel.base_url}{subdir}/{file['name']}"
        records.append(rattler.RepoDataRecord(record, file["name"], url, channel.base_url))
    client = rattler.Client([RetryMiddleware(), AuthenticationMiddleware()])
    linux = rattler.Subdir("linux-64")
    asyncio.run(
        rattler.install(
            records, folder, work, platform=linux, execute_link_scripts=False, show_progress=False, client=client
        )
    )
    shutil.rmtree(folder / "conda-meta")  # It records the channel's address, which may hold a password.


def install_wheels(wheels: list[dict[str, Any]], folder: Path, work: Path) -> None:
    listing = work / "requirements.txt"
    with listing.open("w") as lines:
        for wheel in wheels:
            hashes = [f"--hash=sha256:{file['sha256']}" for file in wheel["files"]]
            print(f"{wheel['name']}=={wheel['version']}", *hashes, file=lines)
    options = ["--quiet", "--no-deps", "--require-hashes", "--python", sys.executable, "--cache-dir", str(work / "uv")]
    command = [find_uv_bin(), "pip", "install", *options, "--target", str(folder / "wheels"), "-r", str(listing)]
    if subprocess.run(command, check=False).returncode:
        sys.exit(1)


def link_cuda(folder: Path) -> None:
    """Gives wheels and conda packages one layout: lib/, bin/ptxas and nvvm/libdevice/, where TensorFlow looks."""

    def link(target: Path, name: str) -> None:
        path = folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(os.path.relpath(target, path.parent))

    for library in sorted(folder.glob("wheels/nvidia/*/lib/*.so*")):
        link(library, f"lib/{library.name}")
    for program in folder.glob("wheels/nvidia/cuda_nvcc/bin/*"):
        if program.suffix != ".py" and program.is_file():
            link(program, f"bin/{program.name}")
    for libdevice in (*folder.glob("wheels/nvidia/cuda_nvcc/nvvm/libdevice/*.bc"), *folder.glob("lib/libdevice*.bc")):
        link(libdevice, f"nvvm/libdevice/{libdevice.name}")
    for nvrtc in sorted(folder.glob("lib/libnvrtc.so.*")):
        link(nvrtc, "lib/libnvrtc.so")  # cuDNN 8.6 and 8.7 abort without the unversioned name.


def main() -> None:
    prefix, folder = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    # On the folder's own disk, so that files are linked into place and not copied.
    with tempfile.TemporaryDirectory(dir=folder) as work:
        if prefix["conda"]:
            install_conda(prefix["conda"], folder, Path(work))
        if prefix["wheels"]:
            install_wheels(prefix["wheels"], folder, Path(work))
    link_cuda(folder)


if __name__ == "__main__":
    main()
