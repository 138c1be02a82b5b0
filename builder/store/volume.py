"""The named volume that holds a store inside a Docker engine."""

import docker.errors
from docker.types import Mount

from builder.model.fingerprint import fingerprint
from builder.store.node_image import VOLUME_PATH
from builder.store.store import Store
from builder.system.engine import Engine, engine_errors

_CONFLICT = 409


class Volume:
    def __init__(self, engine: Engine, store: Store) -> None:
        """Each store on this machine has a volume of its own. The engine makes it when it is first mounted."""
        self.name = f"envbuild-store-{fingerprint(str(store.root))}"
        self._engine = engine

    def mount(self) -> Mount:
        return Mount(VOLUME_PATH, self.name, type="volume")

    def exists(self) -> bool:
        with engine_errors(f"look up the volume {self.name}"):
            try:
                self._engine.api.inspect_volume(self.name)
            except docker.errors.NotFound:
                return False
        return True

    def remove(self) -> bool:
        """Tells whether it is gone. The engine keeps a volume that any container has."""
        with engine_errors(f"remove the volume {self.name}"):
            try:
                self._engine.api.remove_volume(self.name)
            except docker.errors.NotFound:
                return True
            except docker.errors.APIError as error:
                if error.status_code == _CONFLICT:
                    return False
                raise
        return True
