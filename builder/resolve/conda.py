"""Choosing conda-forge packages: the interpreter, and the CUDA releases that have no wheels."""

import os
import re
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from builder.model.errors import Fault, Unbuildable
from builder.model.lock import CondaPackage
from builder.model.redaction import without_credentials
from builder.system import subprocesses
from builder.system.files import remove_tree

_SOLVER = Path(__file__).resolve().with_name("conda_solver.py")
_NETWORK_SETTINGS = ("SSL_CERT_FILE", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_INSTALLERS = {"pip", "setuptools", "wheel"}
"""conda-forge's Python depends on these. uv does the installing, so they are left out."""
_NOT_AN_INDEX = re.compile(r"failed to (parse|decode|decompress)|unknown frame|invalid data", re.IGNORECASE)
_solving = threading.Lock()
"""A solver keeps the index's files open, and on Windows a second one could not replace them."""


class _Answer(msgspec.Struct):
    records: tuple[CondaPackage, ...] | None = None
    error: str = ""


def solve(specs: Sequence[str], *, cache: Path, variables: Mapping[str, str]) -> tuple[CondaPackage, ...]:
    """Returns the packages and their dependencies for Linux x86-64, whatever this machine is."""
    with _solving:
        was_cached = cache.exists()
        answer = _run_solver(specs, cache, variables)
        if was_cached and _NOT_AN_INDEX.search(answer.error):  # The stored copy of the index may be damaged.
            remove_tree(cache)
            answer = _run_solver(specs, cache, variables)
        if _NOT_AN_INDEX.search(answer.error):
            remove_tree(cache)  # rattler would keep that answer for as long as it allows.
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


def _run_solver(specs: Sequence[str], cache: Path, variables: Mapping[str, str]) -> _Answer:
    """Solves in a process of its own.

    rattler takes the certificates from the process's variables alone, and trials inherit those of this process.
    """
    settings = {name: variables[name] for name in _NETWORK_SETTINGS if name in variables}
    environment = {**settings, **os.environ, "CONDA_CHANNEL_ALIAS": variables.get("CONDA_CHANNEL_ALIAS", "")}
    done = subprocesses.run([sys.executable, _SOLVER, cache, *specs], env=environment)
    try:
        return msgspec.json.decode(done.stdout, type=_Answer)
    except msgspec.MsgspecError:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return _Answer(error=f"the solver ended with code {done.returncode}. {last_line}")
