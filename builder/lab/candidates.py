"""The environments that a search may ask for, and the lock behind each."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import Requirement

from builder.catalog import cuda_stacks
from builder.catalog.packages import undeclared_limits
from builder.catalog.releases import all_releases, current_releases, find_release
from builder.diagnose.causes import all_switches
from builder.model.environment import ANY, CUDA_AXES, PLATFORM_AXES, Changes, Environment
from builder.model.errors import Unbuildable
from builder.model.lock import Lock
from builder.model.trial import StandIn
from builder.model.versions import minor, version_key
from builder.requirements.needs import Needs
from builder.resolve.fitting import LOOKUPS_AT_ONCE
from builder.resolve.planner import Planner
from builder.resolve.pypi import Query
from builder.system import threads

_YEAR = datetime.timedelta(days=365)


class Candidates:
    """Makes and locks environments. `Lab` in search/lab.py describes the methods that it shares with this class.

    A method returns None for an environment that cannot be installed, or cannot run on the GPU.
    """

    def __init__(self, planner: Planner, origin: Lock, needs: Needs, imported: Collection[str]) -> None:
        """`imported` names the packages that the script imports, which every candidate must have."""
        self._planner = planner
        self._origin = origin
        self._needs = needs
        self._imported = imported
        self._locks: dict[Environment, Lock] = {}
        self._addresses: dict[tuple[str, str], str] = {}
        """Where each package from no index comes from, by its name and its version with the revision."""
        self.add(origin)

    @property
    def origin(self) -> Environment:
        """The user's own environment."""
        return self._origin.environment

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
        environment = lock.environment
        self._locks.setdefault(environment, alike)
        for package in lock.packages:
            if package.source:
                self._addresses[package.name, environment.axes[package.name]] = package.source
        return environment

    def add_as_it_is(self, lock: Lock) -> None:
        """Remembers a lock that keeps its own GPU and base image."""
        self._locks[lock.environment] = lock

    def locks(self) -> list[Lock]:
        return list(self._locks.values())

    def lock(self, environment: Environment) -> Lock:
        return self._locks[environment]

    def stand_in(self, environment: Environment, stand_in: StandIn) -> Lock | None:
        """Returns the lock that runs in place of the environment's own, or None if it has no such stand-in."""
        lock = self.lock(environment)
        if not stand_in:
            return lock
        with suppress(Unbuildable):
            if environment.is_legacy and lock.cuda:  # Such a release has another package for CUDA.
                lock = self._planner.locker.change(lock, dict.fromkeys(CUDA_AXES))
            lock = replace(lock, cuda=None, cudnn=None, target=None)
            if stand_in is StandIn.WITHOUT_CUDA:
                return lock
            framework = lock.framework
            is_the_usual_package = lock.framework_package.name == framework.name and not lock.framework_package.source
            if framework.cpu_build and is_the_usual_package and not environment.is_legacy:
                return self._planner.locker.with_cpu_build(lock)
        return None

    def versions(self, environment: Environment, axis: str) -> list[str]:
        if axis == environment.framework_axis:
            return [release.version for release in self._planner.releases()]
        if axis == "python":
            return list(find_release(environment.framework, environment.framework_version).pythons)
        if axis == "cuda":
            return cuda_stacks.toolkit_versions()
        if axis == "cudnn":
            return cuda_stacks.cudnn_versions(environment.cuda or "")
        if axis in environment.revisions:  # It is not from the index, whose package of that name may be unrelated.
            return []
        return self._recent_versions(axis, environment)

    def known_good(self, release: str, *, python: str | None = None, keep_pins: bool = True) -> Environment | None:
        try:
            lock = self._planner.known_good(
                release,
                like=self._origin,
                needs=self._needs,
                imported=self._imported,
                python=python,
                keep_pins=keep_pins,
            )
        except Unbuildable:
            return None
        return self._add_if_it_can_run(lock)

    def change(
        self, environment: Environment, changes: Changes, *, force: bool = False, toward: Mapping[str, str] = {}
    ) -> Environment | None:
        lock = self.lock(environment)
        asked = {axis: self._version_or_address(axis, version) for axis, version in changes.items()}
        releases = {name: version for name, version in toward.items() if (name, version) not in self._addresses}
        for limits in [[]] if force else self._limits_to_try(lock, changes):
            with suppress(Unbuildable):
                changed = self._planner.locker.change(lock, asked, force=force, toward=releases, limits=limits)
                return self._add_if_it_can_run(changed)
        return None

    def years_back(self, environment: Environment, packages: Sequence[str], years: int) -> Environment | None:
        as_of = self.lock(environment).as_of
        day = (datetime.date.fromisoformat(as_of) if as_of else datetime.date.today()) - years * _YEAR
        older = {}
        for package in packages:
            version = self._release_on(day, package, environment)
            if version and version_key(version) < version_key(environment.packages[package]):
                older[package] = version
        if not older:
            return None
        if together := self.change(environment, older):
            return together
        changed = environment
        for package, version in older.items():
            changed = self.change(changed, {package: version}) or changed
        return changed

    def with_switch(self, environment: Environment, name: str) -> Environment | None:
        switch = all_switches()[name]
        if switch.package:
            with_package = self.change(environment, {switch.package: f"~={minor(environment.framework_version)}.0"})
            if not with_package:
                return None
            environment = with_package
        variables = {**environment.variables, **switch.variables}
        return self.add(replace(self.lock(environment), variables=variables))

    def _version_or_address(self, axis: str, version: str | None) -> str | None:
        address = self._addresses.get((axis, version or ""))
        return f"@ {address}" if address else version

    def _limits_to_try(self, lock: Lock, changes: Changes) -> list[list[str]]:
        """Returns the sets of limits to lock a change under, in order: all that may apply, and then the sure ones."""
        given = {axis: version for axis, version in changes.items() if version != ANY}
        framework_limits = self._planner.locker.limits_met_by(lock)
        installed = lock.environment.packages
        moved = [
            (package, version)
            for package, version in given.items()
            if version and package not in PLATFORM_AXES and installed.get(package) != version
        ]
        found = threads.map_in_parallel(lambda pin: self._undeclared_limits(*pin, lock), moved, at_once=LOOKUPS_AT_ONCE)
        package_limits = [limit for limits in found for limit in limits]

        # A tied package often works a release or two beyond its limit, so it may be asked for there.
        asked_beyond = given.keys() & lock.framework.tied.keys()
        sure = [limit for limit in framework_limits if Requirement(limit).name not in asked_beyond]
        likely = [limit for limit in package_limits if Requirement(limit).name not in given]
        return [sorted({*sure, *likely}), sure] if likely else [sure]

    def _undeclared_limits(self, package: str, version: str, lock: Lock) -> list[str]:
        """Returns the limits that a package's release needs without declaring them, and that the lock breaks."""
        is_a_release = version[0].isdigit() and (package, version) not in self._addresses
        released = self._planner.locker.release_dates(package).get(version) if is_a_release else None
        installed = lock.environment.packages
        broken = []
        for limit in undeclared_limits(released) if released else ():
            requirement = Requirement(limit)
            if requirement.name in installed and not requirement.specifier.contains(installed[requirement.name], True):
                broken.append(limit)
        if not broken:
            return []
        alone = self._planner.locker.try_out(Query(python=lock.python.version, requirements=[f"{package}=={version}"]))
        return [limit for limit in broken if Requirement(limit).name in (alone.versions or {})]

    def _recent_versions(self, package: str, environment: Environment) -> list[str]:
        """Returns a package's versions, except those long outdated at the oldest release that a search would try."""
        locker = self._planner.locker
        versions = locker.versions(package, environment.python)
        dates = locker.release_dates(package)
        releases = all_releases if environment.is_legacy else current_releases
        earliest = releases(environment.framework)[0].date - _YEAR
        outdated = [version for version in versions if dates.get(version, earliest) < earliest]
        return [version for version in versions if version not in outdated[:-1]]

    def _release_on(self, day: datetime.date, package: str, environment: Environment) -> str | None:
        """Returns the newest release of that day, or else the oldest that installs on the environment's Python."""
        versions = self.versions(environment, package)
        if not versions:
            return None
        dates = self._planner.locker.release_dates(package)
        by_then = [version for version in versions if version in dates and dates[version] <= day]
        return by_then[-1] if by_then else versions[0]

    def _add_if_it_can_run(self, lock: Lock) -> Environment | None:
        return self.add(lock) if self._planner.can_run(lock) else None
