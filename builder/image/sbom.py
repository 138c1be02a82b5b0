"""A Lock as a CycloneDX bill of materials. The base image is one component: its own packages are not listed."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from builder import __version__
from builder.image.render import base_reference
from builder.model.lock import File, Lock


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
    for prefix in filter(None, (lock.python, lock.cuda, lock.cudnn)):
        for p in prefix.conda:
            qualifiers = f"build={quote(p.build)}&channel=conda-forge&subdir={p.subdir}"
            yield _library(p.name, p.version, f"pkg:conda/{p.name}@{quote(p.version)}?{qualifiers}", (p.file,))
    for wheel in (*lock.packages, *lock.cuda_wheels):
        origin = f"?vcs_url={quote(wheel.source, safe='')}" if wheel.source and not wheel.files else ""
        yield _library(wheel.name, wheel.version, f"pkg:pypi/{wheel.name}@{quote(wheel.version)}{origin}", wheel.files)
    yield from ({"type": "library", "name": name, "purl": f"pkg:deb/debian/{name}"} for name in lock.system)


def _library(name: str, version: str, purl: str, files: tuple[File, ...]) -> dict[str, Any]:
    hashes = [{"alg": "SHA-256", "content": file.sha256} for file in files]
    return {"type": "library", "name": name, "version": version, "purl": purl, "hashes": hashes}
