"""The environments that a search may ask for, and the lock behind each."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from builder import resources
from builder.catalog import stacks
from builder.catalog.releases import find_release
from builder.environment import Changes, Environment
from builder.errors import Unbuildable
from builder.lock.model import Lock
from builder.project.needs import Needs
from builder.project.planner import Planner
from builder.versions import minor


class Candidates:
    def __init__(self, planner: Planner, origin: Lock, needs: Needs, imported: Collection[str]) -> None:
        self._planner = planner
        self._origin = origin
        self._needs = needs
        self._imported = imported
        self._locks: dict[Environment, Lock] = {}
        self.add(origin)

    def add(self, lock: Lock) -> Environment:
        shared = {name: getattr(self._origin, name) for name in ("base_image", "base_digest", "requested", "target")}
        self._locks.setdefault(lock.environment, replace(lock, **shared))
        return lock.environment

    def lock(self, environment: Environment) -> Lock:
        return self._locks[environment]

    def versions(self, environment: Environment, axis: str) -> list[str]:
        if axis == environment.core:
            return [release.version for release in self._planner.releases()]
        if axis == "python":
            return list(find_release(environment.tensorflow).pythons)
        if axis in ("cuda", "cudnn"):
            return stacks.toolkit_versions() if axis == "cuda" else stacks.cudnn_versions(environment.cuda or "")
        return self._planner.locker.versions(axis, environment.python)

    def known_good(self, tensorflow: str) -> Environment | None:
        plan = self._planner.known_good
        return self._made(lambda: plan(tensorflow, like=self._origin, needs=self._needs, imported=self._imported))

    def change(
        self, environment: Environment, changes: Changes, *, force: bool = False, toward: Mapping[str, str] = {}
    ) -> Environment | None:
        return self._made(
            lambda: self._planner.locker.change(self.lock(environment), changes, force=force, toward=toward)
        )

    def with_switch(self, environment: Environment, switch: str) -> Environment | None:
        row = resources.table("causes")["switches"][switch]
        # tf-keras follows TensorFlow's own numbering.
        changes = {row["package"]: f"~={minor(environment.tensorflow)}.0"} if "package" in row else None
        if not (base := self.change(environment, changes) if changes else environment):
            return None
        return self.add(replace(self.lock(base), variables={**environment.variables, **row["variables"]}))

    def _made(self, make: Callable[[], Lock]) -> Environment | None:
        try:
            lock = make()
        except Unbuildable:
            return None
        return self.add(lock) if self._planner.can_run(lock) else None
