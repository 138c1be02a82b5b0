"""Making locks: a new one from a request, or one that differs from another in some versions or requirements.

The Locker also answers, from its cache, questions about the releases on the index.
"""

import datetime
import re
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from builder.catalog.combinations import Combinations
from builder.catalog.packages import debian_packages_for
from builder.catalog.releases import Release, find_release
from builder.index.releases import Index
from builder.index.uv import Uv
from builder.index.uv_failures import BuildFailed, FailedBuild
from builder.model.environment import ANY, CUDA_AXES, PLATFORM_AXES, Changes
from builder.model.errors import Unbuildable
from builder.model.fingerprint import fingerprint
from builder.model.formats.lock import lock_text
from builder.model.gpu import Gpu
from builder.model.lock import Lock, Package, Prefix
from builder.model.versions import exact_version, is_nightly, minor
from builder.requirements import markers
from builder.resolve.dating import resolve_as_of
from builder.resolve.prefixes import Prefixes
from builder.resolve.pypi import Query, Resolution
from builder.resolve.resolver import Resolver
from builder.resolve.resolver_cache import Locked, ResolverCache
from builder.resolve.source_metadata import SourceMetadata
from builder.system import progress

RESOLVING = "Resolving versions"
"""What the user is shown while a lock is being made."""
_LIFETIME_OF_NEWEST_VERSIONS = datetime.timedelta(days=1)
_LIFETIME_OF_AN_ADDRESS = datetime.timedelta(hours=1)
"""Short, since a branch moves and an archive may be replaced."""
_COMMIT_OR_HASH = re.compile(r"@[0-9a-f]{40}\b|#sha256=")


@dataclass(frozen=True, kw_only=True)
class LockRequest:
    """What a new lock is to hold, and how its versions are chosen."""

    release: Release
    python: str
    build: str | None = None
    """The package that holds the framework, if that is not the usual one."""
    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    preferences: Mapping[str, str] = field(default_factory=dict)
    """The versions to take wherever they fit."""
    force_pins: bool = True
    """Whether to reproduce `==` pins even where they break what other packages declare: that is often the bug."""
    known_good_limits: bool = True
    """Whether to keep the framework's companions within the limits that the catalogue gives for this release."""
    as_of: datetime.date | None = None
    """The day as of which everything without a pin is resolved. None means the release's own day."""
    cuda: str | None = None
    cudnn: str | None = None
    target: Gpu | None = None
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def day(self) -> datetime.date:
        return self.as_of or self.release.as_of

    @property
    def framework_axis(self) -> str:
        return self.build or self.release.framework.name

    @property
    def framework_pin(self) -> str:
        return f"{self.framework_axis}=={self.release.version}"


@dataclass(frozen=True)
class Tryout:
    """The result of resolving a query without making a lock."""

    versions: Mapping[str, str] | None
    """None if the query does not resolve."""
    failed_build: FailedBuild | None = None


class Locker:
    def __init__(
        self,
        *,
        cache: Path,
        uv: Uv,
        combinations: Combinations,
        interpreter: Callable[[Prefix], Path] | None = None,
        in_engine: Callable[[Query], Resolution | None] | None = None,
        refresh: bool = False,
        own_packages: Collection[str] = (),
    ) -> None:
        """Sets up the index, the resolver and their caches below `cache`.

        `interpreter` and `in_engine` are as in a Resolver. With `refresh`, no earlier result is used. `own_packages`
        names the project's own packages, which are never taken from an index.
        """
        self._combinations = combinations
        self._own_packages = sorted(own_packages)
        self._dropped_dates: dict[tuple[tuple[Package, ...], datetime.date], str] = {}
        self.index = Index(uv)
        self._results = ResolverCache(folder=cache, uv=uv, own_packages=self._own_packages, refresh=refresh)
        self._prefixes = Prefixes(cache, uv, self._results)
        sources = SourceMetadata(
            folder=cache / "sources" / fingerprint(dict(uv.variables)),
            index=self.index,
            uv=uv,
            uv_cache=cache / "uv",
            runs_setup=bool(interpreter),
        )
        self.resolver = Resolver(
            uv=uv,
            cache=cache / "uv",
            sources=sources,
            prefixes=self._prefixes,
            interpreter=interpreter,
            in_engine=in_engine,
            own_packages=self._own_packages,
            refresh=refresh,
        )

    def lock(self, request: LockRequest) -> Lock:
        """Returns the lock. If its date cannot be honoured, the user is told why, once for each reason."""
        limits: tuple[str, ...] = ()
        if request.known_good_limits:
            limits = self._limits_for(request.release.version)

        def make() -> Locked:
            with progress.working(RESOLVING):
                return self._new_lock(request, limits)

        locked = self._results.lock([asdict(request), limits], make)
        if locked.dropped:
            if locked.dropped not in self._dropped_dates.values():
                progress.note(locked.dropped)
            self._dropped_dates[locked.lock.packages, request.day] = locked.dropped
        return locked.lock

    def has_dropped(self, day: datetime.date, lock: Lock) -> bool:
        """Tells whether this locker was asked for that lock as of that day, and could not honour the day."""
        return (lock.packages, day) in self._dropped_dates

    def change(
        self,
        lock: Lock,
        changes: Changes,
        *,
        force: bool = False,
        toward: Mapping[str, str] = {},
        limits: Sequence[str] = (),
    ) -> Lock:
        """Returns the lock with some axes moved. The framework is held unless it is one of them.

        The other packages stay as they are, or go to their version in `toward`, wherever the declared requirements
        and the `limits` allow it. With `force` they stay whatever is declared.
        """

        def make() -> Locked:
            with progress.working(RESOLVING):
                return self._changed_lock(lock, changes, force, toward, limits)

        return self._results.lock([lock_text(lock), dict(changes), force, dict(toward), *limits], make).lock

    def add(self, lock: Lock, requirements: Sequence[Requirement]) -> Lock:
        """Returns the lock with these requirements met too. The other packages stay wherever that allows it."""
        applying = [each for each in requirements if markers.applies(each.marker, lock.python.version)]
        if all(_is_met(requirement, lock) for requirement in applying):
            return lock

        def make() -> Locked:
            day = datetime.date.fromisoformat(lock.as_of) if lock.as_of else None
            with progress.working(RESOLVING):
                return self._resolved(lock, _query_for_addition(lock, applying), day)

        return self._results.lock(["add", lock_text(lock), *map(str, applying)], make).lock

    def with_cpu_build(self, lock: Lock) -> Lock:
        """Returns a lock without CUDA in which the framework's CPU build takes the place of its usual package."""
        own = lock.framework_package
        query = Query(
            python=lock.python.version, requirements=[f"{lock.framework.cpu_build}=={own.version}"], dependencies=False
        )

        def make() -> Locked:
            [build] = self.resolver.resolve(query).packages
            return Locked(replace(lock, packages=tuple(build if each == own else each for each in lock.packages)))

        return self._results.lock(["CPU build", lock_text(lock)], make).lock

    def limits_met_by(self, lock: Lock) -> list[str]:
        """Returns the catalogue's limits for the lock's release, without those that the lock breaks already."""
        versions = lock.environment.packages
        met = []
        for limit in self._limits_for(lock.framework_package.version):
            requirement = Requirement(limit)
            if requirement.name not in versions or requirement.specifier.contains(versions[requirement.name], True):
                met.append(limit)
        return met

    def release_dates(self, package: str) -> dict[str, datetime.date]:
        """Returns the day of each release, as far as the index tells."""
        shape = dict[str, datetime.date]
        return self._results.todays_result(["dates", package], shape, lambda: self.index.dates(package))

    def versions(self, package: str, python: str) -> list[str]:
        """Returns the versions that install on this Python without a compiler, the oldest first."""
        return self._results.todays_result([package, python], list[str], lambda: self.index.versions(package, python))

    def versions_with_wheels(self, package: str, python: str) -> list[str]:
        ask = partial(self.index.versions, package, python, wheels_only=True)
        return self._results.todays_result(["wheels", package, python], list[str], ask)

    def suitable_pythons(self, requirement: Requirement, pythons: Sequence[str]) -> list[str]:
        """Returns the Pythons that the requirement installs on without a compiler, as far as the index tells."""
        question = [str(requirement), pythons]
        ask = partial(self.index.suitable_pythons, requirement, pythons)
        return self._results.todays_result(question, list[str], ask)

    def is_source_only(self, requirement: Requirement) -> bool:
        question = ["source only", str(requirement)]
        return self._results.todays_result(question, bool, lambda: self.index.is_source_only(requirement))

    def try_out(self, query: Query) -> Tryout:
        """Returns what a query resolves to, without making a lock."""

        def resolve() -> Tryout:
            try:
                return Tryout(self.resolver.resolve(query).versions)
            except BuildFailed as failure:
                return Tryout(None, failure.build)
            except Unbuildable:
                return Tryout(None)

        return self._results.todays_result(["tryout", asdict(query), self._own_packages], Tryout, resolve)

    def _limits_for(self, version: str) -> tuple[str, ...]:
        return (
            *self._combinations.of(version).constraints,
            *self._combinations.framework.limits_of_tied_packages(version),
        )

    def _new_lock(self, request: LockRequest, limits: Sequence[str]) -> Locked:
        python = self._python_for(request.release, request.python)
        lock = Lock(python, packages=(), target=request.target, variables=request.variables)
        lock = self._with_stack(lock, request.cuda, request.cudnn)
        query = _query_for_request(request, python.version, limits)
        dated = resolve_as_of(query, request.release, request.framework_axis, self.resolver.resolve)
        lifetime = _lifetime_of(query, kept_its_date=not dated.dropped)
        return Locked(_with_packages(lock, dated.resolution), dated.dropped, lifetime)

    def _changed_lock(
        self, lock: Lock, changes: Changes, force: bool, toward: Mapping[str, str], limits: Sequence[str]
    ) -> Locked:
        before = lock.environment
        axes = {**before.axes, **changes}
        if "python" in changes or before.framework_axis in changes:
            release = find_release(before.framework, axes[before.framework_axis] or before.framework_version)
            lock = replace(lock, python=self._python_for(release, axes["python"] or before.python))
        if changes.keys() & CUDA_AXES:
            lock = self._with_stack(lock, axes.get("cuda"), axes.get("cudnn"))
            keeps_its_build = lock.environment.distribution_of(before.framework_axis) == lock.framework_package.name
            if changes.keys() <= {*CUDA_AXES} and keeps_its_build and not toward:
                return Locked(lock)

        query = replace(_query_for_change(lock, changes, force, toward), constraints=limits)
        return self._resolved(lock, query, self._date_for_change(lock, changes))

    def _resolved(self, lock: Lock, query: Query, day: datetime.date | None) -> Locked:
        """Returns the lock with the packages that answer the query as of that day, or else with no date."""
        dated = replace(query, as_of=day)
        try:
            resolution = self.resolver.resolve(dated)
        except Unbuildable:
            dated = query
            resolution = self.resolver.resolve(query)
        return Locked(_with_packages(lock, resolution), lifetime=_lifetime_of(dated, kept_its_date=True))

    def _date_for_change(self, lock: Lock, changes: Changes) -> datetime.date | None:
        """Returns the lock's day, or that of the one package that moves if it is later.

        Whatever that package brings along is then of its own time.
        """
        if not lock.as_of:
            return None
        day = datetime.date.fromisoformat(lock.as_of)
        moved = _moved_packages(changes)
        if len(moved) != 1:
            return day
        [(name, version)] = moved.items()
        if is_nightly(version):  # The index lists none, and its day is in its version.
            return None
        uploaded = self.index.date(name, version)
        return max(day, uploaded) if uploaded else day

    def _python_for(self, release: Release, python: str) -> Prefix:
        if not release.supports(python):
            raise Unbuildable(
                f"{release} has no wheel for Python {minor(python)}.",
                f"Choose --python {', '.join(release.pythons)}.",
            )
        return self._prefixes.python(python)

    def _with_stack(self, lock: Lock, cuda: str | None, cudnn: str | None) -> Lock:
        if not (cuda and cudnn):
            return replace(lock, cuda=None, cudnn=None)
        return replace(lock, cuda=self._prefixes.toolkit(cuda), cudnn=self._prefixes.cudnn(cudnn, cuda))


def _query_for_request(request: LockRequest, python: str, limits: Sequence[str]) -> Query:
    """Returns the query for a new lock. `limits` are the catalogue's, and give way to the user's own versions."""
    requirements = [Requirement(line) for line in request.requirements]
    constraints = [Requirement(line) for line in request.constraints]
    pins = [requirement for requirement in requirements if exact_version(requirement)]
    exact_constraints = [constraint for constraint in constraints if exact_version(constraint)]

    limited_by_user = {canonicalize_name(own.name) for own in [*requirements, *exact_constraints] if own.specifier}
    remaining_limits = [limit for limit in limits if Requirement(limit).name not in limited_by_user]
    pinned_names = [pin.name for pin in [*pins, *exact_constraints]]
    return Query(
        python=python,
        requirements=[request.framework_pin, *request.requirements],
        overrides=[str(pin) for pin in pins] if request.force_pins else (),
        constraints=[*request.constraints, *remaining_limits],
        preferences=request.preferences,
        as_of=request.day,
        undated=[request.framework_axis, *pinned_names],
        cuda=bool(request.cuda),
    )


def _with_packages(lock: Lock, resolution: Resolution) -> Lock:
    system = debian_packages_for(package.name for package in resolution.packages)
    return replace(lock, packages=resolution.packages, as_of=resolution.as_of, system=system)


def _query_for_change(lock: Lock, changes: Changes, force: bool, toward: Mapping[str, str]) -> Query:
    """Returns the query for a changed lock, without a date."""
    moved = _moved_packages(changes)
    held = _packages_of(lock, without=changes)
    build = lock.environment.framework_axis

    fixed = [_requirement_for(name, version) for name, version in moved.items()]
    for package in held:
        if force or package.source or package.name == build:
            fixed.append(package.pin)
    held_versions = {package.name: package.version for package in held}
    given_a_version = [name for name, version in moved.items() if version != ANY]
    # If dependencies were followed, a package that declares the removed one would bring it back.
    forces_a_removal = force and None in changes.values()
    return Query(
        python=lock.python.version,
        requirements=[*fixed, *held_versions],
        overrides=fixed if force else (),
        preferences={**held_versions, **toward},
        undated=[*given_a_version, *toward],
        dependencies=not forces_a_removal,
        cuda=bool(lock.cuda),
    )


def _query_for_addition(lock: Lock, requirements: Sequence[Requirement]) -> Query:
    """Returns the query for a lock with more requirements, without a date. The framework is held.

    A package from an address stays that one unless it is given another: on the index, its name may be anyone's.
    """
    addressed = {requirement.name for requirement in requirements if requirement.url}
    held = _packages_of(lock, without=addressed)
    fixed = [package.pin for package in held if package.source or package.name == lock.environment.framework_axis]
    held_versions = {package.name: package.version for package in held}
    return Query(
        python=lock.python.version,
        requirements=[*map(str, requirements), *fixed, *held_versions],
        preferences=held_versions,
        undated=[requirement.name for requirement in requirements if requirement.specifier],
        cuda=bool(lock.cuda),
    )


def _packages_of(lock: Lock, *, without: Container[str]) -> list[Package]:
    """Returns some of the lock's packages, each under the name of its axis."""
    return [replace(package, name=axis) for axis, package in lock.by_axis.items() if axis not in without]


def _is_met(requirement: Requirement, lock: Lock) -> bool:
    """Tells whether the lock is sure to hold all that the requirement asks for."""
    version = lock.environment.packages.get(requirement.name)
    if not version or requirement.url or requirement.extras:
        return False
    return requirement.specifier.contains(version, prereleases=True)


def _moved_packages(changes: Changes) -> dict[str, str]:
    """Returns the changes that add or move a package."""
    return {name: version for name, version in changes.items() if version and name not in PLATFORM_AXES}


def _requirement_for(name: str, version: str) -> str:
    """Returns the requirement for one change, whose version may also be a range, ANY, or `@` and an address."""
    if version == ANY:
        return name
    if version[0].isdigit():
        return f"{name}=={version}"
    return f"{name} {version}"


def _lifetime_of(query: Query, *, kept_its_date: bool) -> datetime.timedelta | None:
    """Returns how long the query's result may be cached, or None if it cannot change."""
    for requirement in query.by_address:
        if not _COMMIT_OR_HASH.search(str(requirement)):
            return _LIFETIME_OF_AN_ADDRESS
    if kept_its_date and query.as_of and query.as_of < datetime.date.today():
        return None
    return _LIFETIME_OF_NEWEST_VERSIONS
