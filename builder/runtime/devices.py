"""Giving a run the GPU: the variables that show or hide it, and the folder for the kernels that the driver compiles.

Without that folder, each run on a card that the wheel has no native code for would start by compiling, for up to half
an hour. Kernels are code, so those of one project's trials are never used by another project, or by real work.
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

_OF_REAL_WORK = "kernels"
FOLDER_VARIABLE = "CUDA_CACHE_PATH"
SIZE_VARIABLE = "CUDA_CACHE_MAXSIZE"
_VARIABLES = (FOLDER_VARIABLE, SIZE_VARIABLE, "CUDA_CACHE_DISABLE")
_LABEL = "GPU kernels, compiled by the driver"
_MOST_BYTES = 4 * 2**30
"""The driver takes no larger limit."""
_LEAST_BYTES = 2**30
_SHARE_OF_THE_BUDGET = 0.25
_FOR_THE_DRIVER = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_CACHE_", "DML_VISIBLE_DEVICES")
"""The variables whose names start so choose the cards, and say where compiled kernels are kept."""


def users_settings(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns what the user has set for the cache. The variables that are given win over envbuild's own."""
    given = {**os.environ, **variables}
    return {name: given[name] for name in _VARIABLES if given.get(name)}


@contextmanager
def kernel_cache(store: Store, settings: Mapping[str, str], project_key: str | None) -> Iterator[dict[str, str]]:
    """Gives the driver's variables, and holds a folder in the store. `project_key` is a Job's, or None for real work.

    Only real work uses a folder that the user names.
    """
    if FOLDER_VARIABLE in settings and not project_key:
        folder = _users_folder(settings[FOLDER_VARIABLE])
        yield {**settings, FOLDER_VARIABLE: str(folder)}
        return
    with _entry(store, project_key) as folder:
        yield _in_the_store(store, folder, settings)


@contextmanager
def lend_kernel_cache(
    installer: Installer, user: str, settings: Mapping[str, str], project_key: str | None
) -> Iterator[dict[str, str]]:
    """Gives, as work for a node, the variables for a folder of this user's. The driver closes its files to others."""
    with _entry(installer.store, project_key) as shared:
        hide_entries(installer.store)
        folder = shared / user
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
        yield _in_the_store(installer.store, folder, settings)


def hide_entries(store: Store) -> None:
    """A container has a volume whole. It can then open only the entries and scratch folders that it is told of."""
    for folder in (store.root / "entries", store.root / "scratch", store.root / "records", store.root / "locks"):
        if folder.is_dir():
            folder.chmod(0o711)


def _in_the_store(store: Store, folder: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """The driver drops its oldest kernels at the limit, so the entry never outgrows its share of the budget."""
    share = int(store.budget() * _SHARE_OF_THE_BUDGET)
    limit = max(_LEAST_BYTES, min(share, _MOST_BYTES))
    return {SIZE_VARIABLE: str(limit), **settings, FOLDER_VARIABLE: str(folder)}


@contextmanager
def _entry(store: Store, project_key: str | None) -> Iterator[Path]:
    """The entry is measured before a run as well as after it, since a local `exec` never comes back."""
    name = f"kernels-{project_key}" if project_key else _OF_REAL_WORK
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


def device_variables(*, gpu: bool) -> dict[str, str]:
    if not gpu:
        return {"CUDA_VISIBLE_DEVICES": "-1", "DML_VISIBLE_DEVICES": "-1"}
    if host.is_wsl():
        # cuDNN 8 asks for the unversioned libcuda.so, which WSL2's loader cache does not list.
        return {"LD_LIBRARY_PATH": host.WSL_LIBRARIES}
    return {}


def container_variables(asked: Mapping[str, str], own: Mapping[str, str], *, home: Path, gpu: bool) -> dict[str, str]:
    """`own` are those of the image or the environment. The user's id is not in its /etc/passwd, so it needs a name."""
    return combined({"USER": "trainer", "HOME": host.inside(home)}, asked, device_variables(gpu=gpu), own)


def for_the_driver(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns those of the user's variables that hold for envbuild's own scripts too."""
    return {name: value for name, value in variables.items() if name.startswith(_FOR_THE_DRIVER)}
