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
    """What a run needs in order to import the project's own code."""

    folders: tuple[Path, ...] = ()
    """The user's folders, which a run must be able to see."""
    support: tuple[Path, ...] = ()
    """envbuild's own folder, which a run only reads."""
    variables: dict[str, str] = field(default_factory=dict)


def editable(packages: Sequence[LocalPackage], other_folders: Sequence[Path], generated: Path) -> Editable:
    """Writes the files that make the packages importable, and `other_folders`, whose code belongs to no package.

    `generated` is where envbuild may write.
    """
    code_folders: list[Path] = []
    for package in packages:
        code_folders += package.code_folders
    import_path = list(dict.fromkeys([*code_folders, *other_folders]))
    if not import_path:
        return Editable()

    files = {"sitecustomize.py": (resources.PROBE / "site" / "sitecustomize.py").read_text(encoding="utf-8")}
    for package in packages:
        files |= _metadata(package)
    support = write_once(generated, files)
    package_folders = [package.folder for package in packages]
    return Editable(
        folders=(*package_folders, *import_path),
        support=(support,),
        variables={"PYTHONPATH": host.inside(support), IMPORT_PATH: ":".join(map(host.inside, import_path))},
    )


def _metadata(package: LocalPackage) -> dict[str, str]:
    """Many packages ask importlib.metadata for their own version as they are imported."""
    if not (package.name and _NAME.fullmatch(package.name)):
        return {}
    version = package.version if package.version and _VERSION.fullmatch(package.version) else "0"
    folder = f"{package.name.replace('-', '_')}-{version}.dist-info"
    return {f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {package.name}\nVersion: {version}\n"}
