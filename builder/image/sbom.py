"""A Lock as a CycloneDX bill of materials. The base image is one component: its own packages are not listed."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from builder import __version__
from builder.image.plan import base_reference
from builder.model.lock import CondaPackage, File, Lock, Package


def sbom(lock: Lock, *, repository: str, digest: str) -> str:
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "envbuild", "version": __version__}]},
            "component": {"type": "container", "name": repository, "version": digest},
        },
        "components": list(_components(lock)),
    }
    return json.dumps(document, indent=1) + "\n"


def _components(lock: Lock) -> Iterator[dict[str, Any]]:
    yield {"type": "container", "name": base_reference(lock)}
    for prefix in (lock.python, lock.cuda, lock.cudnn):
        if prefix:
            yield from map(_conda_library, prefix.conda)
    for package in (*lock.packages, *lock.cuda_wheels):
        yield _python_library(package)
    for name in lock.system:
        yield {"type": "library", "name": name, "purl": f"pkg:deb/debian/{name}"}


def _conda_library(package: CondaPackage) -> dict[str, Any]:
    qualifiers = f"build={quote(package.build)}&channel=conda-forge&subdir={package.subdir}"
    purl = f"pkg:conda/{package.name}@{quote(package.version)}?{qualifiers}"
    return _library(package.name, package.version, purl, (package.file,))


def _python_library(package: Package) -> dict[str, Any]:
    purl = f"pkg:pypi/{package.name}@{quote(package.version)}"
    if package.source and not package.files:
        purl += f"?vcs_url={quote(package.source, safe='')}"
    return _library(package.name, package.version, purl, package.files)


def _library(name: str, version: str, purl: str, files: tuple[File, ...]) -> dict[str, Any]:
    hashes = [{"alg": "SHA-256", "content": file.sha256} for file in files]
    return {"type": "library", "name": name, "version": version, "purl": purl, "hashes": hashes}
