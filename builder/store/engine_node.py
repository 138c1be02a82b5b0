"""A Docker engine as a node. Its store is in a volume, and each piece of work gets a worker in a container there."""

import io
import os
import pickle
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack

from builder.index import certificates
from builder.model.lock import Lock, Package
from builder.redaction import url_variables
from builder.resolve.pypi import Query
from builder.store.derived_image import derived_image, entry_of, seen_from_a_container
from builder.store.installer import Installer
from builder.store.node import P, T, Work
from builder.store.node_client import Worker
from builder.store.node_container import node_container, start_worker
from builder.store.node_image import helper_recipe, helper_tag
from builder.store.node_messages import Settings, Start
from builder.store.volume import Volume
from builder.system.engine import Engine

_ONLY_FOR_THIS_MACHINE = ("SSL_CERT_FILE", "UV_SYSTEM_CERTS", "UV_KEYRING_PROVIDER")


class EngineNode:
    """It starts nothing until there is work. Its container ends with `close`, or else with this process."""

    def __init__(self, engine: Engine, installer: Installer, base_for: Callable[[Lock | None], str]) -> None:
        """`installer` is this machine's. Its store counts the helper image, and its settings go to the workers.

        If the helper image must be made, `base_for` names its base, given the lock that the work is about.
        """
        self.volume = Volume(engine, installer.store)
        self.image_entry = entry_of(helper_tag())
        """The name under which this machine's store counts the helper image."""
        self._engine = engine
        self._installer = installer
        self._base_for = base_for
        self._guard = threading.Lock()
        self._running = ExitStack()
        self._container: str | None = None
        self._free_workers: list[Worker] = []

    def stream(self, work: Work[P, T], /, *arguments: P.args, **named: P.kwargs) -> Generator[T, None, None]:
        mentioned = _Mentioned([arguments, named])
        start = Start(work=work, arguments=arguments, named=named, variables=mentioned.url_variables())
        worker = self._take_worker(mentioned.lock)
        try:
            yield from worker.stream(start)
        finally:
            if worker.is_free:
                self._free_workers.append(worker)
            else:
                worker.close()

    def close(self) -> None:
        """Removes the container, and with it all work that is still going on."""
        with self._guard:
            while self._free_workers:
                self._free_workers.pop().close()
            self._running.close()
            self._container = None

    def _take_worker(self, lock: Lock | None) -> Worker:
        with self._guard:
            if self._free_workers:
                return self._free_workers.pop()
            settings = settings_for_workers(self._installer, self._engine.proxies, self._engine.network)
            if not self._container:
                self._container = self._start_container(self._base_for(lock), settings)
            container = self._container
        return Worker(start_worker(self._engine, container), settings)

    def _start_container(self, base: str, settings: Settings) -> str:
        store = self._installer.store
        self._running.enter_context(store.holding([self.image_entry]))
        image = derived_image(self._engine, store, helper_recipe(base, settings))
        return self._running.enter_context(node_container(self._engine, image, self.volume))


def settings_for_workers(installer: Installer, proxies: dict[str, str], network: str | None) -> Settings:
    variables = dict(proxies)
    if budget := os.environ.get("ENVBUILD_CACHE_GB"):
        variables["ENVBUILD_CACHE_GB"] = budget
    download_variables = dict(installer.uv.variables)
    for name in _ONLY_FOR_THIS_MACHINE:
        download_variables.pop(name, None)
    return Settings(
        variables=seen_from_a_container(variables, network),
        download_variables=seen_from_a_container(download_variables, network),
        certificates=certificates.for_a_container(installer.uv.variables),
    )


class _Mentioned(pickle.Pickler):
    """Finds the locks and the packages in the arguments of some work, however deep they lie. Pickling visits all."""

    def __init__(self, arguments: object) -> None:
        super().__init__(io.BytesIO())
        self.lock: Lock | None = None
        self._addresses: list[str] = []
        self.dump(arguments)

    def persistent_id(self, value: object) -> None:
        if isinstance(value, Lock):
            self.lock = value
        elif isinstance(value, Package) and value.source:
            self._addresses.append(value.source)
        elif isinstance(value, Query):
            self._addresses += value.requirements

    def url_variables(self) -> dict[str, str]:
        """A variable that is not set is left out. It is an error only if the node has to download that package."""
        return url_variables.known_values(self._addresses)
