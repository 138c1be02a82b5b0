"""A program that solves conda specs with rattler, and prints the records as JSON. prefixes.py runs it.

Its arguments are the cache folder and the specs. It imports nothing of envbuild's, so that it starts quickly.
"""

import asyncio
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

GLIBC = "2.31"
_SYSTEM = {"__glibc": GLIBC, "__unix": "0", "__linux": "5.10"}
"""The oldest system that an environment must run on, as conda's virtual packages."""


def _solve(cache: Path, specs: Sequence[str]) -> dict[str, object]:
    """Returns the `records` for Linux x86-64, or an `error`, or neither if the specs have no solution."""
    import rattler
    from rattler.exceptions import SolverError

    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in _SYSTEM.items()
    ]
    try:
        mirror = rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else None
        solving = rattler.solve(
            [rattler.Channel("conda-forge", mirror)],
            specs,
            gateway=rattler.Gateway(cache_dir=cache),
            platforms=["linux-64", "noarch"],
            virtual_packages=system,
        )
        records = asyncio.run(solving)
    except SolverError:
        return {}
    except Exception as error:  # rattler's errors share no base class.
        return {"error": str(error) or repr(error)}
    packages = [
        {
            "name": record.name.normalized,
            "version": str(record.version),
            "build": str(record.build),
            "subdir": str(record.subdir),
            "file": {
                "name": record.file_name,
                "sha256": record.sha256.hex() if record.sha256 else "",
                "size": record.size or 0,
            },
        }
        for record in records
    ]
    return {"records": packages}


if __name__ == "__main__":
    print(json.dumps(_solve(Path(sys.argv[1]), sys.argv[2:])), flush=True)
