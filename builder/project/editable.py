"""Making the project's own code importable, as `pip install -e .` would, without writing into its folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from builder.model.variables import IMPORT_PATH
from builder.project.formats.local_package import LocalPackage
from builder.system import host, resources
from builder.system.files import write_once

_VERSION = re.compile(r"\d[\w.!+]*", re.ASCII)
_NAME = re.compile(r"[a-z0-9-]+")


@dataclass(frozen=True)
class Editable:
    folders: tuple[Path, ...] = ()
    """The user's folders, which a run must be able to see."""
    support: tuple[Path, ...] = ()
    """envbuild's own folder, which a run only reads."""
    variables: dict[str, str] = field(default_factory=dict)


def editable(packages: Sequence[LocalPackage], other_folders: Sequence[Path], generated: Path) -> Editable:
    """`other_folders` hold code that belongs to no package. `generated` is where envbuild may write."""
    path = dict.fromkeys([*(folder for package in packages for folder in package.code_folders), *other_folders])
    if not path:
        return Editable()
    files = {"sitecustomize.py": (resources.PROBE / "site" / "sitecustomize.py").read_text(encoding="utf-8")}
    for package in packages:
        files |= _metadata(package)
    support = write_once(generated, files)
    variables = {"PYTHONPATH": host.inside(support), IMPORT_PATH: ":".join(map(host.inside, path))}
    return Editable((*(package.folder for package in packages), *path), (support,), variables)


def _metadata(package: LocalPackage) -> dict[str, str]:
    """Many packages ask importlib.metadata for their own version as they are imported."""
    if not (package.name and _NAME.fullmatch(package.name)):
        return {}
    version = package.version if package.version and _VERSION.fullmatch(package.version) else "0"
    folder = f"{package.name.replace('-', '_')}-{version}.dist-info"
    return {f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {package.name}\nVersion: {version}\n"}
