"""The room on a disk, which under WSL2 is that of a Windows drive."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from builder.model.errors import Fault
from builder.store.store import GIGABYTE, Store
from builder.system import host, subprocesses

LISTING = r"""
HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Lxss\{1}
    DistributionName    REG_SZ    Ubuntu
    BasePath    REG_SZ    C:\Users\ana\AppData\Local\wsl

HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Lxss\{2}
    BasePath    REG_SZ    \\?\D:\wsl
    DistributionName    REG_SZ    Moved
"""
FREE = {"c": 3 * GIGABYTE, "d": 40 * GIGABYTE}
VIRTUAL_DISK = 1000 * GIGABYTE
ROOT = Path(os.sep)


@pytest.fixture
def wsl(monkeypatch):
    """Gives the list of mounts."""
    mounts = [SimpleNamespace(mountpoint=f"/mnt/{letter}", fstype="9p") for letter in FREE]
    monkeypatch.setattr(host, "is_wsl", lambda: True)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    monkeypatch.setattr(subprocesses, "output", lambda *_: LISTING)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=FREE.get(path.name, VIRTUAL_DISK)))
    host._drive_of_this_distribution.cache_clear()
    return mounts


@pytest.mark.parametrize(("distribution", "drive"), [("Ubuntu", "c"), ("Moved", "d"), ("Not listed", "c")])
def test_the_room_is_that_of_the_drive_which_holds_the_distribution(wsl, monkeypatch, distribution, drive):
    monkeypatch.setenv("WSL_DISTRO_NAME", distribution)
    assert host.free_bytes(ROOT) == FREE[drive]


def test_with_no_drive_mounted_the_virtual_disk_counts(wsl):
    wsl.clear()
    assert host.free_bytes(ROOT) == VIRTUAL_DISK


def test_a_full_windows_drive_is_named_before_anything_is_installed(wsl, monkeypatch, tmp_path):
    monkeypatch.setattr(host, "_is_on_the_root_disk", lambda _: True)
    with pytest.raises(Fault, match=r"3\.0 GB is free on .mnt.c, the Windows drive"):
        Store(tmp_path).make_room(5 * GIGABYTE)
