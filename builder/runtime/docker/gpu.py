"""What a container needs to use the GPU as a process here would: the same cards, and the kernels compiled so far."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from builder.model.errors import Fault
from builder.runtime.devices import FOLDER_VARIABLE, kernel_cache, kernel_cache_settings, lend_kernel_cache
from builder.runtime.docker.settings import ContainerEnvironment
from builder.store.node import Node
from builder.store.store import Store
from builder.store.volume.helper import Volume
from builder.system import progress
from builder.system.engine import Engine
from builder.system.gpu_detection import VISIBLE_DEVICES, ask_driver, device_selection

_KERNEL_CACHE = "/opt/envbuild-kernels"
"""Where a container sees a cache that is on this machine."""
_DIRECTML_DEVICES = "DML_VISIBLE_DEVICES"


class ContainerGpu:
    def __init__(self, engine: Engine, store: Store, node: Node) -> None:
        self._engine = engine
        self._store = store
        self._node = node
        self._volume_is_usable = True

    @contextmanager
    def added_to(
        self, environment: ContainerEnvironment, asked: Mapping[str, str], project_key: str | None
    ) -> Iterator[ContainerEnvironment]:
        """Yields the environment with the choice of cards and a kernel cache. What the lock or its image sets wins.

        `asked` has the variables of the job or the command. `project_key` is that of a job, or None for a command.
        """
        if environment.uses_directml:
            yield _with_defaults(environment, _directml_selection(asked))
            return
        with self._with_kernel_cache(environment, kernel_cache_settings(asked), project_key) as with_cache:
            yield _with_defaults(with_cache, self._cuda_selection(asked))

    def _cuda_selection(self, asked: Mapping[str, str]) -> dict[str, str]:
        """Returns the variables that choose the cards, by their UUIDs where the engine may number them otherwise.

        That happens where envbuild itself sees only some of the machine's cards, as in a Slurm job or a container. The
        cards of an engine that is reached over the network are not ours, so it gets the user's values as they are.
        """
        selection = device_selection(asked)
        names = selection.get(VISIBLE_DEVICES)
        has_no_numbers = names is not None and not any(name.strip().isdigit() for name in names.split(","))
        sees_all = names is None and self._engine.mounts_our_folders
        if has_no_numbers or sees_all or not self._engine.is_local_socket:
            return selection
        uuids = [device.uuid for device in ask_driver(selection).devices if device.uuid]
        if not uuids:
            return selection
        return {**selection, VISIBLE_DEVICES: ",".join(uuids)}

    @contextmanager
    def _with_kernel_cache(
        self, environment: ContainerEnvironment, settings: dict[str, str], project_key: str | None
    ) -> Iterator[ContainerEnvironment]:
        can_mount_users_folder = FOLDER_VARIABLE in settings and not project_key and self._engine.mounts_our_folders
        if self._engine.shares_files or can_mount_users_folder:
            with kernel_cache(self._store, settings, project_key) as variables:
                shared = {Path(_KERNEL_CACHE): Path(variables[FOLDER_VARIABLE])}
                yield replace(_with_defaults(environment, {**variables, FOLDER_VARIABLE: _KERNEL_CACHE}), shared=shared)
        else:
            user = self._user_of(environment.image)
            with ExitStack() as leases:
                lending = self._node.hold(lend_kernel_cache, user, settings, project_key)
                yield self._with_cache_in_volume(environment, partial(leases.enter_context, lending))

    def _with_cache_in_volume(
        self, environment: ContainerEnvironment, borrow: Callable[[], dict[str, str]]
    ) -> ContainerEnvironment:
        """Returns the environment with a kernel cache in the volume, whose variables `borrow` returns.

        A finished image needs the volume for nothing else, so it runs without a cache if that cannot be had.
        """
        if not self._volume_is_usable:
            return environment
        try:
            variables = borrow()
        except Fault as fault:
            if environment.node:
                raise
            self._volume_is_usable = False
            progress.note(f"The GPU kernels that the driver compiles are not kept for the next run. {fault.message}")
            return environment
        return replace(_with_defaults(environment, variables), volumes=[Volume(self._engine, self._store).mount()])

    def _user_of(self, image: str) -> str:
        """Returns the user that a container runs as. Windows has no user ids, so there the image decides."""
        described = self._engine.inspect(image) or {}
        user = self._engine.user or described.get("Config", {}).get("User") or "0"
        return user.partition(":")[0]


def _directml_selection(asked: Mapping[str, str]) -> dict[str, str]:
    given = {**os.environ, **asked}
    return {_DIRECTML_DEVICES: given[_DIRECTML_DEVICES]} if _DIRECTML_DEVICES in given else {}


def _with_defaults(environment: ContainerEnvironment, variables: Mapping[str, str]) -> ContainerEnvironment:
    return replace(environment, variables={**variables, **environment.variables})
