"""Choosing conda-forge packages: the interpreter, and the CUDA releases that have no wheels."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from builder.model.errors import Fault, Unbuildable
from builder.model.lock import CondaPackage, File
from builder.model.redaction import without_credentials

GLIBC = "2.31"
_INSTALLERS = {"pip", "setuptools", "wheel"}


def solve(specs: Sequence[str], *, cache: Path, variables: Mapping[str, str]) -> tuple[CondaPackage, ...]:
    """The packages for Linux x86-64, whatever this machine is."""
    import rattler  # Slow to import, and a cached lock does without it.
    from rattler.exceptions import SolverError

    for name in variables.keys() & {"SSL_CERT_FILE", "HTTPS_PROXY"}:
        os.environ.setdefault(name, variables[name])  # rattler takes these from the process alone.
    alias = variables.get("CONDA_CHANNEL_ALIAS")
    channel = rattler.Channel("conda-forge", rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else None)
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in {"__glibc": GLIBC, "__unix": "0", "__linux": "5.10"}.items()
    ]
    try:
        records = asyncio.run(
            rattler.solve(
                [channel],
                specs,
                gateway=rattler.Gateway(cache_dir=cache),
                platforms=["linux-64", "noarch"],
                virtual_packages=system,
            )
        )
    except SolverError:
        raise Unbuildable(f"conda-forge has no {' with '.join(specs)}.", "Choose another version.") from None
    except Exception as error:  # rattler's errors share no base class.
        raise Fault(
            f"Cannot read conda-forge's index: {without_credentials(str(error))}",
            "Check the network, the proxy and conda's channel_alias, then run the same command again.",
        ) from None
    packages = [
        CondaPackage(
            r.name.normalized, str(r.version), str(r.build), str(r.subdir), File(r.file_name, sha, r.size or 0)
        )
        for r in records
        if r.name.normalized not in _INSTALLERS
        for sha in [(r.sha256 or b"").hex()]
    ]
    return tuple(sorted(packages, key=lambda package: package.name))
