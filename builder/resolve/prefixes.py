"""Choosing the files of a lock's prefixes: the interpreter, the CUDA toolkit and cuDNN."""

from collections.abc import Sequence
from pathlib import Path

from builder.catalog import cuda_stacks
from builder.model.errors import Unbuildable
from builder.model.lock import CondaPackage, Package, Prefix
from builder.model.versions import minor
from builder.resolve import conda, pypi
from builder.resolve.resolver_cache import ResolverCache
from builder.resolve.uv import Uv
from builder.system import progress

_PYTHON_FOR_CUDA_WHEELS = "3.11"
"""uv needs to be given one, although NVIDIA's wheels are the same for every Python."""


class Prefixes:
    def __init__(self, cache: Path, uv: Uv, results: ResolverCache) -> None:
        self._cache = cache
        self._uv = uv
        self._results = results

    def python(self, version: str) -> Prefix:
        """Returns CPython. A bare minor gets its last patch, and so does a patch that conda-forge lacks."""
        try:
            packages = self._solve([_cpython_spec(version)])
        except Unbuildable:
            if version == minor(version):
                raise
            progress.note(f"conda-forge has no Python {version}; taking the last patch of {minor(version)}.")
            packages = self._solve([_cpython_spec(minor(version))])
        versions = {package.name: package.version for package in packages}
        return Prefix(versions["python"], packages)

    def toolkit(self, cuda: str) -> Prefix:
        return self._without_dependencies(cuda, cuda_stacks.toolkit(cuda))

    def cudnn(self, version: str, cuda: str) -> Prefix:
        return self._without_dependencies(version, cuda_stacks.cudnn(version, cuda))

    def _without_dependencies(self, version: str, source: cuda_stacks.Source) -> Prefix:
        """Locks exactly these packages. Their dependencies would bring a second toolkit and a second C++ runtime."""
        conda_packages: tuple[CondaPackage, ...] = ()
        if source.conda:
            names = {spec.split()[0] for spec in source.conda}
            conda_packages = tuple(package for package in self._solve(source.conda) if package.name in names)
        wheels: tuple[Package, ...] = ()
        if source.wheels:
            query = pypi.Query(python=_PYTHON_FOR_CUDA_WHEELS, requirements=source.wheels, dependencies=False)
            wheels = pypi.resolve(query, self._uv, cache=self._cache / "uv").packages
        return Prefix(version, conda_packages, wheels)

    def _solve(self, specs: Sequence[str]) -> tuple[CondaPackage, ...]:
        def solve() -> tuple[CondaPackage, ...]:
            return conda.solve(specs, cache=self._cache / "conda", variables=self._uv.variables)

        return self._results.todays_result(specs, tuple[CondaPackage, ...], solve)


def _cpython_spec(version: str) -> str:
    """The pattern for the build string rules out PyPy."""
    return f"python {version}.* *cp*"
