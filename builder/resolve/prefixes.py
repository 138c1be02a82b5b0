"""Choosing the files of a lock's prefixes: the interpreter, the CUDA toolkit and cuDNN."""

import os
import re
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec

from builder.catalog import cuda_stacks
from builder.index.uv import Uv
from builder.model.errors import Fault, Unbuildable
from builder.model.lock import CondaPackage, Package, Prefix
from builder.model.versions import minor
from builder.redaction.text import without_credentials
from builder.resolve import pypi
from builder.resolve.resolver_cache import ResolverCache
from builder.system import progress, subprocesses
from builder.system.files import remove_tree

_PYTHON_FOR_CUDA_WHEELS = "3.11"
"""uv needs to be given a Python, although NVIDIA's wheels are the same for every version."""
_SOLVER = Path(__file__).resolve().with_name("conda_solver.py")
_NETWORK_SETTINGS = ("SSL_CERT_FILE", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_INSTALLERS = {"pip", "setuptools", "wheel"}
"""The dependencies of conda-forge's Python that are left out, since uv does the installing."""
_NOT_AN_INDEX = re.compile(r"failed to (parse|decode|decompress)|unknown frame|invalid data", re.IGNORECASE)
_solving = threading.Lock()
"""A solver keeps the index's files open, and on Windows a second one could not replace them."""


class _SolverOutput(msgspec.Struct):
    records: tuple[CondaPackage, ...] | None = None
    error: str = ""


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
        # A later lock asks for this very patch, and needs no second solve.
        self._results.todays_result([_cpython_spec(versions["python"])], tuple[CondaPackage, ...], lambda: packages)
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
        ask = partial(solve, specs, cache=self._cache / "conda", variables=self._uv.variables)
        return self._results.todays_result(specs, tuple[CondaPackage, ...], ask)


def solve(specs: Sequence[str], *, cache: Path, variables: Mapping[str, str]) -> tuple[CondaPackage, ...]:
    """Returns the packages and their dependencies for Linux x86-64, whatever this machine is."""
    with _solving:
        was_cached = cache.exists()
        answer = _run_solver(specs, cache, variables)
        if was_cached and _NOT_AN_INDEX.search(answer.error):  # The stored copy of the index may be damaged.
            remove_tree(cache)
            answer = _run_solver(specs, cache, variables)
        if _NOT_AN_INDEX.search(answer.error):
            remove_tree(cache)  # rattler would reuse the cached page until it expires.
            raise Fault(
                "Cannot read conda-forge's index: something else came in its place, such as a page to sign in.",
                "Sign in to the network or the proxy, or correct conda's mirror settings. Then run the command again.",
            )
    if answer.error:
        raise Fault(
            f"Cannot read conda-forge's index: {without_credentials(answer.error)}",
            "Check the network, the proxy and conda's mirror settings, then run the same command again.",
        )
    if answer.records is None:
        raise Unbuildable(f"conda-forge has no {' with '.join(specs)}.", "Choose another version.")
    packages = [package for package in answer.records if package.name not in _INSTALLERS]
    return tuple(sorted(packages, key=lambda package: package.name))


def _run_solver(specs: Sequence[str], cache: Path, variables: Mapping[str, str]) -> _SolverOutput:
    """Solves in a process of its own.

    rattler takes the certificates from the process's variables alone, and trials inherit those of this process.
    """
    settings = {name: variables[name] for name in _NETWORK_SETTINGS if name in variables}
    environment = {**settings, **os.environ, "CONDA_CHANNEL_ALIAS": variables.get("CONDA_CHANNEL_ALIAS", "")}
    done = subprocesses.run([sys.executable, _SOLVER, cache, *specs], env=environment)
    try:
        return msgspec.json.decode(done.stdout, type=_SolverOutput)
    except msgspec.MsgspecError:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return _SolverOutput(error=f"the solver ended with code {done.returncode}. {last_line}")


def _cpython_spec(version: str) -> str:
    """Returns the conda spec for this Python. Its pattern for the build string rules out PyPy."""
    return f"python {version}.* *cp*"
