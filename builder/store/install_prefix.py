"""Install one prefix of an envbuild lock (Python, the CUDA toolkit or cuDNN), checking every file's SHA-256.

    python install_prefix.py PREFIX.json FOLDER [--downloads FOLDER] [--seen-as PATH]

Needs py-rattler and uv, and nothing of envbuild: an image's build and envbuild's store both run this file.
"""

import argparse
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


def install_conda(packages: list[dict[str, Any]], folder: Path, downloads: Path, seen_as: str | None) -> None:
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
    installing = rattler.install(
        records,
        folder,
        downloads / "conda",
        platform=rattler.Subdir("linux-64"),
        execute_link_scripts=False,
        show_progress=False,
        client=client,
        alternative_target_prefix=seen_as,
    )
    asyncio.run(installing)
    shutil.rmtree(folder / "conda-meta")  # It records the channel's address, which may hold a password.


def install_wheels(wheels: list[dict[str, Any]], folder: Path, downloads: Path) -> None:
    lines = []
    for wheel in wheels:
        hashes = [f"--hash=sha256:{file['sha256']}" for file in wheel["files"]]
        lines.append(" ".join([f"{wheel['name']}=={wheel['version']}", *hashes]))
    options = ["--quiet", "--no-deps", "--require-hashes", "--no-installer-metadata", "--link-mode=hardlink"]
    places = [f"--python={sys.executable}", f"--cache-dir={downloads / 'uv'}", f"--target={folder / 'wheels'}"]
    command = [find_uv_bin(), "pip", "install", *options, *places, "--requirements", "-"]
    if subprocess.run(command, input="\n".join(lines), text=True, check=False).returncode:
        sys.exit(1)


def link_cuda(folder: Path) -> None:
    """Gives wheels and conda packages one layout: lib/, bin/ptxas and nvvm/libdevice/, where the framework looks."""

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
    parser = argparse.ArgumentParser()
    parser.add_argument("prefix", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--downloads", type=Path, help="Keep the downloads here, and use those that are here.")
    parser.add_argument("--seen-as", help="The path that the folder will have when it is used.")
    given = parser.parse_args()
    prefix = json.loads(given.prefix.read_text())
    given.folder.mkdir(parents=True, exist_ok=True)
    # On the folder's own disk, so that files are linked into place and not copied.
    with tempfile.TemporaryDirectory(dir=given.folder) as temporary:
        downloads = given.downloads or Path(temporary)
        if prefix["conda"]:
            install_conda(prefix["conda"], given.folder, downloads, given.seen_as)
        if prefix["wheels"]:
            install_wheels(prefix["wheels"], given.folder, downloads)
    link_cuda(given.folder)


if __name__ == "__main__":
    main()
