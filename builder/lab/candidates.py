"""The environments that a search may ask for, and the lock behind each."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from builder.catalog import cuda_stacks
from builder.catalog.releases import find_release
from builder.diagnose.rules import all_switches
from builder.model.environment import Changes, Environment
from builder.model.errors import Unbuildable
from builder.model.lock import Lock
from builder.model.versions import minor
from builder.project.needs import Needs
from builder.resolve.planner import Planner


class Candidates:
    """The search's Lab describes these methods. What cannot be installed, or cannot run on the GPU, is None."""

    def __init__(self, planner: Planner, origin: Lock, needs: Needs, imported: Collection[str]) -> None:
        """`imported` names the packages that the script imports, which every candidate must have."""
        self._planner = planner
        self._origin = origin
        self._needs = needs
        self._imported = imported
        self._locks: dict[Environment, Lock] = {}
        self.add(origin)

    def add(self, lock: Lock) -> Environment:
        """Remembers a lock, with the base image, the GPU and the record of requirements that the origin has."""
        origin = self._origin
        alike = replace(
            lock,
            base_image=origin.base_image,
            base_digest=origin.base_digest,
            requested=origin.requested,
            target=origin.target,
        )
        self._locks.setdefault(lock.environment, alike)
        return lock.environment

    def lock(self, environment: Environment) -> Lock:
        return self._locks[environment]

    def versions(self, environment: Environment, axis: str) -> list[str]:
        if axis == environment.tensorflow_name:
            return [release.version for release in self._planner.releases()]
        if axis == "python":
            return list(find_release(environment.tensorflow).pythons)
        if axis == "cuda":
            return cuda_stacks.toolkit_versions()
        if axis == "cudnn":
            return cuda_stacks.cudnn_versions(environment.cuda or "")
        return self._planner.locker.versions(axis, environment.python)

    def known_good(self, tensorflow: str) -> Environment | None:
        try:
            lock = self._planner.known_good(tensorflow, like=self._origin, needs=self._needs, imported=self._imported)
        except Unbuildable:
            return None
        return self._add_if_it_can_run(lock)

    def change(
        self, environment: Environment, changes: Changes, *, force: bool = False, toward: Mapping[str, str] = {}
    ) -> Environment | None:
        try:
            lock = self._planner.locker.change(self.lock(environment), changes, force=force, toward=toward)
        except Unbuildable:
            return None
        return self._add_if_it_can_run(lock)

    def with_switch(self, environment: Environment, name: str) -> Environment | None:
        switch = all_switches()[name]
        if switch.package:
            with_package = self.change(environment, {switch.package: f"~={minor(environment.tensorflow)}.0"})
            if not with_package:
                return None
            environment = with_package
        variables = {**environment.variables, **switch.variables}
        return self.add(replace(self.lock(environment), variables=variables))

    def _add_if_it_can_run(self, lock: Lock) -> Environment | None:
        return self.add(lock) if self._planner.can_run(lock) else None
