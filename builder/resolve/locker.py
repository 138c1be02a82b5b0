"""Turns what is wanted into a Lock, and one Lock into a neighbour of it."""

import datetime
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from builder import __version__
from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.catalog.releases import Release, find_release
from builder.model.environment import ANY, PLATFORM_AXES, TENSORFLOW, Changes
from builder.model.errors import Unbuildable
from builder.model.fingerprint import fingerprint
from builder.model.formats.lock import lock_text, parse_lock
from builder.model.gpu import Gpu
from builder.model.lock import CondaPackage, Lock, Prefix
from builder.model.progress import Progress
from builder.model.versions import exact_version, minor
from builder.resolve import conda, pypi
from builder.resolve.index import Index
from builder.resolve.uv import BuildFailed, Uv
from builder.system import resources
from builder.system.files import write_atomically


@dataclass(frozen=True, kw_only=True)
class LockRequest:
    release: Release
    python: str
    tensorflow_name: str = TENSORFLOW
    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    preferences: Mapping[str, str] = field(default_factory=dict)
    force_pins: bool = True
    """Reproduce `==` pins even where they break what other packages declare: that is often the bug."""
    known_good_limits: bool = True
    """Keep TensorFlow's companions within the limits that the catalogue gives for this release."""
    as_of: datetime.date | None = None
    cuda: str | None = None
    cudnn: str | None = None
    target: Gpu | None = None
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Tryout:
    versions: Mapping[str, str] | None
    """None if the query does not resolve."""
    unbuilt: Sequence[str]
    """Where a source package did not build: that package, and those through which it was required."""


class Locker:
    def __init__(
        self,
        *,
        cache: Path,
        uv: Uv,
        combinations: Combinations,
        progress: Progress,
        interpreter: Callable[[Prefix], Path] | None = None,
        refresh: bool = False,
        own_packages: Collection[str] = (),
    ) -> None:
        """`own_packages` names the project's own packages, which are never taken from an index."""
        self.index = Index(uv, cache / "uv")
        self._cache = cache
        self._uv = uv
        self._combinations = combinations
        self._progress = progress
        self._interpreter = interpreter
        self._refresh = refresh
        self._own_packages = sorted(own_packages)

    def lock(self, wanted: LockRequest) -> Lock:
        known_good = self._combinations.of(wanted.release.version).constraints if wanted.known_good_limits else ()
        return self._cached([asdict(wanted), known_good], lambda: self._lock(wanted, known_good))

    def change(self, lock: Lock, changes: Changes, *, force: bool = False, toward: Mapping[str, str] = {}) -> Lock:
        """`lock` with some axes moved and TensorFlow held.

        The other packages stay as they are (or go to their version in `toward`) wherever the declared
        requirements allow it. With `force` they stay whatever is declared.
        """
        key = [lock_text(lock), dict(changes), force, dict(toward)]
        return self._cached(key, lambda: self._change(lock, changes, force, toward))

    def versions(self, package: str, python: str) -> list[str]:
        return list(self._of_today([package, python], lambda: self.index.versions(package, python)))

    def suitable_pythons(self, requirement: Requirement, pythons: Sequence[str]) -> list[str]:
        """Returns the Pythons that the requirement installs on without a compiler, as far as the index tells."""
        question = [str(requirement), pythons]
        return list(self._remembered(question, lambda: self.index.suitable_pythons(requirement, pythons)))

    def try_out(self, query: pypi.Query) -> Tryout:
        """Tells what a query resolves to, without making a lock."""

        def resolve() -> dict[str, Any]:
            try:
                resolution = self._resolve(query, lambda: self._interpreter_prefix(minor(query.python)))
            except BuildFailed as failure:
                return {"versions": None, "unbuilt": failure.packages}
            except Unbuildable:
                return {"versions": None, "unbuilt": []}
            return {"versions": {package.name: package.version for package in resolution.packages}, "unbuilt": []}

        return Tryout(**self._of_today(["tryout", asdict(query), self._own_packages], resolve))

    def _of_today(self, question: object, ask: Callable[[], object]) -> Any:
        """An index's answer, as JSON, asked for once a day."""
        return self._remembered([question, datetime.date.today()], ask)

    def _remembered(self, question: object, ask: Callable[[], object]) -> Any:
        path = self._cache / "answers" / fingerprint([question, self._uv.variables])
        if self._refresh or not path.exists():
            write_atomically(path, json.dumps(ask()))
        return json.loads(path.read_text(encoding="utf-8"))

    def _cached(self, key: object, make: Callable[[], Lock]) -> Lock:
        """A refusal is kept for the day only: the index may gain what was missing."""
        index = self._uv.variables.get("UV_DEFAULT_INDEX")
        path = self._cache / "locks" / fingerprint([key, __version__, index, self._own_packages])
        refusal = path.with_suffix(f".{datetime.date.today()}")
        if path.exists() and not self._refresh:
            return parse_lock(path.read_text(encoding="utf-8"), str(path))
        if refusal.exists() and not self._refresh:
            raise Unbuildable(*json.loads(refusal.read_text(encoding="utf-8")))
        try:
            with self._progress.working("Resolving versions"):
                lock = make()
        except Unbuildable as error:
            write_atomically(refusal, json.dumps([error.message, error.hint]))
            raise
        write_atomically(path, lock_text(lock))
        return lock

    def _lock(self, wanted: LockRequest, known_good: tuple[str, ...]) -> Lock:
        python = self._python(wanted.python, wanted.release)
        cuda, cudnn = self._stack(wanted.cuda, wanted.cudnn)
        parsed = [Requirement(line) for line in wanted.requirements]
        pins = [requirement for requirement in parsed if exact_version(requirement)]
        constraints = [Requirement(line) for line in wanted.constraints]
        exact_constraints = [constraint for constraint in constraints if exact_version(constraint)]
        limited = {canonicalize_name(r.name) for r in (*parsed, *exact_constraints) if r.specifier}
        query = pypi.Query(
            python=python.version,
            requirements=[f"{wanted.tensorflow_name}=={wanted.release.version}", *wanted.requirements],
            overrides=list(map(str, pins)) if wanted.force_pins else (),
            constraints=[*wanted.constraints, *(c for c in known_good if Requirement(c).name not in limited)],
            preferences=wanted.preferences,
            as_of=wanted.as_of or wanted.release.as_of,
            undated=[wanted.tensorflow_name, *(requirement.name for requirement in (*pins, *exact_constraints))],
        )
        resolution = self._first_that_resolves(self._loosening(query, python), python)
        lock = Lock(python, (), cuda=cuda, cudnn=cudnn, target=wanted.target, variables=wanted.variables)
        return _holding(lock, resolution)

    def _loosening(self, query: pypi.Query, python: Prefix) -> Iterator[pypi.Query]:
        yield query
        # Something that was asked for is newer than the date. TensorFlow's own companions still keep to it.
        try:
            alone = self._resolve(replace(query, requirements=query.requirements[:1]), lambda: python).packages
        except Unbuildable:  # A mirror may give no upload dates.
            alone = ()
        dated = {package.name: package.version for package in alone}
        yield replace(query, as_of=None, preferences={**query.preferences, **dated})

    def _change(self, lock: Lock, changes: Changes, force: bool, toward: Mapping[str, str]) -> Lock:
        now = lock.environment
        axes = {**now.axes, **changes}
        python = lock.python
        if "python" in changes or now.tensorflow_name in changes:
            python = self._python(
                axes["python"] or now.python, find_release(axes[now.tensorflow_name] or now.tensorflow)
            )
        if changes.keys() & {"cuda", "cudnn"}:
            cuda, cudnn = self._stack(axes.get("cuda"), axes.get("cudnn"))
            lock = replace(lock, cuda=cuda, cudnn=cudnn)
            if changes.keys() <= {"cuda", "cudnn"} and not toward:
                return lock
        moved = {name: version for name, version in changes.items() if name not in PLATFORM_AXES and version}
        held = [package for package in lock.packages if package.name not in changes]
        fixed = [name + _specifier(version) for name, version in moved.items()]
        fixed += [package.pin for package in held if force or package.source or package.name == now.tensorflow_name]
        query = pypi.Query(
            python=python.version,
            requirements=[*fixed, *(package.name for package in held)],
            overrides=fixed if force else (),
            preferences={**{package.name: package.version for package in held}, **toward},
            as_of=self._date_for(lock, moved),
            undated=[*(name for name, version in moved.items() if version != ANY), *toward],
            dependencies=not force or None not in changes.values(),
        )
        resolution = self._first_that_resolves(iter([query, replace(query, as_of=None)]), python)
        return _holding(replace(lock, python=python), resolution)

    def _date_for(self, lock: Lock, moved: Mapping[str, str]) -> datetime.date | None:
        """Late enough for everything held and moved, so that what comes along is of the same time."""
        if not lock.as_of:
            return None
        dates = (self.index.date(name, version) for name, version in moved.items()) if len(moved) == 1 else ()
        return max([datetime.date.fromisoformat(lock.as_of), *filter(None, dates)])

    def _first_that_resolves(self, queries: Iterator[pypi.Query], python: Prefix) -> pypi.Resolution:
        query = next(queries)
        while True:
            try:
                return self._resolve(query, lambda: python)
            except Unbuildable:
                if (looser := next(queries, None)) is None:
                    raise
                query = looser

    def _resolve(self, query: pypi.Query, python: Callable[[], Prefix]) -> pypi.Resolution:
        """`python` is called only if a source package has to be built with the environment's own interpreter."""
        query = replace(query, excluded=self._own_packages)
        try:
            return pypi.resolve(query, self._uv, cache=self._cache / "uv")
        except BuildFailed:
            if not self._interpreter:
                raise
            # Old setup.py files often run only on the Python of their time.
            return pypi.resolve(query, self._uv, cache=self._cache / "uv", interpreter=self._interpreter(python()))

    def _python(self, version: str, release: Release) -> Prefix:
        if not release.supports(version):
            raise Unbuildable(
                f"TensorFlow {release.version} has no wheel for Python {minor(version)}.",
                f"Choose --python {', '.join(release.pythons)}.",
            )
        return self._interpreter_prefix(version)

    def _interpreter_prefix(self, version: str) -> Prefix:
        exact = version != minor(version)
        try:
            packages = self._solve([f"python {version}.* *cp*"])
        except Unbuildable:
            if not exact:
                raise
            self._progress.note(f"conda-forge has no Python {version}; taking the last patch of {minor(version)}.")
            packages = self._solve([f"python {minor(version)}.* *cp*"])
        return Prefix(next(package.version for package in packages if package.name == "python"), packages)

    def _stack(self, cuda: str | None, cudnn: str | None) -> tuple[Prefix | None, Prefix | None]:
        if not (cuda and cudnn):
            return None, None
        return self._prefix(cuda, cuda_stacks.toolkit(cuda)), self._prefix(cudnn, cuda_stacks.cudnn(cudnn, cuda))

    def _prefix(self, version: str, source: cuda_stacks.Source) -> Prefix:
        """Exactly these packages. Their dependencies would bring a second toolkit and a second C++ runtime."""
        names = {spec.split()[0] for spec in source.conda}
        packages = tuple(p for p in self._solve(list(source.conda)) if p.name in names) if names else ()
        query = pypi.Query(python="3.11", requirements=source.wheels, dependencies=False)
        wheels = pypi.resolve(query, self._uv, cache=self._cache / "uv").packages if source.wheels else ()
        return Prefix(version, packages, wheels)

    def _solve(self, specs: list[str]) -> tuple[CondaPackage, ...]:
        solve = partial(conda.solve, specs, cache=self._cache / "conda", variables=self._uv.variables)
        return msgspec.convert(self._of_today(specs, lambda: list(map(asdict, solve()))), tuple[CondaPackage, ...])


def _specifier(version: str) -> str:
    return "" if version == ANY else f"=={version}" if version[0].isdigit() else version


def _holding(lock: Lock, resolution: pypi.Resolution) -> Lock:
    needs = resources.table("packages")["system"]
    system = {library for package in resolution.packages for library in needs.get(package.name, ())}
    return replace(lock, packages=resolution.packages, as_of=resolution.as_of, system=tuple(sorted(system)))
