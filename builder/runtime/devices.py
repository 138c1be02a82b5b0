"""Giving a run the GPU: the variables that show or hide it, and the cache for the kernels that the driver compiles.

Without that cache, each run on a card that the wheel has no native code for would start by compiling, for up to half an
hour. Kernels are code, so those of one project's trials are never used by another project, or by `envbuild exec`.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from builder.model.errors import InputError
from builder.model.variables import combined
from builder.store.installer import Installer
from builder.store.store import Store
from builder.system import host

FOLDER_VARIABLE = "CUDA_CACHE_PATH"
SIZE_VARIABLE = "CUDA_CACHE_MAXSIZE"
_CACHE_VARIABLES = (FOLDER_VARIABLE, SIZE_VARIABLE, "CUDA_CACHE_DISABLE")
_EXEC_ENTRY = "kernels"
_LABEL = "GPU kernels, compiled by the driver"
_MOST_BYTES = 4 * 2**30
"""The largest limit on the cache's size that the driver takes."""
_LEAST_BYTES = 2**30
_SHARE_OF_THE_BUDGET = 0.25
_DRIVER_PREFIXES = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_CACHE_", "DML_VISIBLE_DEVICES")
"""The prefixes of the variables that choose the cards, and that say where compiled kernels are kept."""


def device_variables(*, gpu: bool) -> dict[str, str]:
    """Returns the variables that hide every GPU, or with `gpu` those that a run needs to find it."""
    if not gpu:
        return {"CUDA_VISIBLE_DEVICES": "-1", "DML_VISIBLE_DEVICES": "-1"}
    if host.is_wsl():
        # cuDNN 8 asks for the unversioned libcuda.so, which WSL2's loader cache does not list.
        return {"LD_LIBRARY_PATH": host.WSL_LIBRARIES}
    return {}


def container_variables(asked: Mapping[str, str], own: Mapping[str, str], *, home: Path, gpu: bool) -> dict[str, str]:
    """Returns all of a container's variables. `own` are those of the image or the environment."""
    # The user's id is not in the container's /etc/passwd, so it needs a name.
    return combined({"USER": "trainer", "HOME": host.inside(home)}, asked, device_variables(gpu=gpu), own)


def for_the_driver(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns those of the user's variables that hold for envbuild's own scripts too."""
    return {name: value for name, value in variables.items() if name.startswith(_DRIVER_PREFIXES)}


def kernel_cache_settings(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the kernel cache's variables that the user has set. Those in `variables` win over os.environ."""
    given = {**os.environ, **variables}
    return {name: given[name] for name in _CACHE_VARIABLES if given.get(name)}


@contextmanager
def kernel_cache(store: Store, settings: Mapping[str, str], project_key: str | None) -> Iterator[dict[str, str]]:
    """Yields the variables that point the driver at a cache, and holds that cache's entry in the store.

    `project_key` is a Job's, or None for a Command. Only a Command uses a folder that the user names.
    """
    if FOLDER_VARIABLE in settings and not project_key:
        folder = _users_folder(settings[FOLDER_VARIABLE])
        yield {**settings, FOLDER_VARIABLE: str(folder)}
        return
    with _cache_entry(store, project_key) as folder:
        yield _cache_variables(store, folder, settings)


@contextmanager
def lend_kernel_cache(
    installer: Installer, user: str, settings: Mapping[str, str], project_key: str | None
) -> Iterator[dict[str, str]]:
    """Yields the variables for a cache in a node's store. This is work for a node (store/node.py).

    Each user gets a folder of their own, since the driver closes its files to others.
    """
    with _cache_entry(installer.store, project_key) as shared:
        hide_entries(installer.store)
        folder = shared / user
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
        yield _cache_variables(installer.store, folder, settings)


def hide_entries(store: Store) -> None:
    """Makes the store's folders unlistable.

    A container has the whole volume, and can then open only the entries and scratch folders that it is told of.
    """
    for folder in (store.root / "entries", store.root / "scratch", store.root / "records", store.root / "locks"):
        if folder.is_dir():
            folder.chmod(0o711)


def _cache_variables(store: Store, folder: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables for a cache in this folder of the store."""
    # The driver drops its oldest kernels at the limit, so the entry never outgrows its share of the budget.
    share = int(store.budget() * _SHARE_OF_THE_BUDGET)
    limit = max(_LEAST_BYTES, min(share, _MOST_BYTES))
    return {SIZE_VARIABLE: str(limit), **settings, FOLDER_VARIABLE: str(folder)}


@contextmanager
def _cache_entry(store: Store, project_key: str | None) -> Iterator[Path]:
    """Yields the folder of a kernel cache in the store."""
    name = f"kernels-{project_key}" if project_key else _EXEC_ENTRY
    # The entry is measured before a run as well as after it, since a local `exec` never comes back.
    with store.collecting(name, label=_LABEL) as folder:
        with store.collecting(name, label=_LABEL):
            store.ensure(name, lambda empty: None, label=_LABEL)
        yield folder


def _users_folder(name: str) -> Path:
    folder = host.outside(name).resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{FOLDER_VARIABLE} names {folder}, which cannot be made: {error.strerror}.",
            "Name a folder that you may write in, or unset the variable.",
        ) from None
    return folder
