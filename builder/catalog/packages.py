"""The packages that envbuild knows by name."""

import re
from functools import cache
from urllib.parse import unquote

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from builder.catalog.combinations import companions
from builder.system import resources


def package_of(module: str) -> str | None:
    """Returns the package that provides a module, or None if the table has no row for it. It never guesses."""
    table = resources.table("packages")
    parts = module.split(".")
    for length in (3, 2, 1):
        if renamed := table["imports"].get(".".join(parts[:length])):
            return str(renamed)
    name = canonicalize_name(parts[0])
    return name if name in table["same_name"] else None


def providers_like(package: str) -> set[str]:
    """Returns the package and the others that provide the same modules, such as OpenCV's headless builds."""
    return {package, *resources.table("packages")["alternatives"].get(package, ())}


@cache
def known_packages() -> frozenset[str]:
    table = resources.table("packages")
    return frozenset([*table["imports"].values(), *table["same_name"], *table["system"], *companions()])


def is_for_linux(name: str) -> bool:
    return name not in resources.table("packages")["not_for_linux"]


def from_conda_name(name: str) -> str:
    return str(resources.table("packages")["conda_names"].get(name, name))


def version_in_wheel_name(location: str) -> str | None:
    """Returns the version of the wheel at this path or address, or None if it is not a wheel's."""
    file_name = re.split(r"[\\/]", unquote(location.split("#")[0]))[-1]
    try:
        return str(parse_wheel_filename(file_name)[1])
    except InvalidWheelFilename:
        return None
