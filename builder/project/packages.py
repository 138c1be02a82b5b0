"""The packages that envbuild knows by name."""

from functools import cache

from packaging.utils import canonicalize_name

from builder import resources
from builder.catalog.combinations import companions


def package_of(module: str) -> str | None:
    """The package that provides a module. None is never replaced by a guess."""
    table = resources.table("packages")
    parts = module.split(".")
    renamed = table["imports"].get(".".join(parts[:2])) or table["imports"].get(parts[0])
    name = canonicalize_name(parts[0])
    return str(renamed) if renamed else name if name in table["same_name"] else None


@cache
def known_packages() -> frozenset[str]:
    table = resources.table("packages")
    return frozenset([*table["imports"].values(), *table["same_name"], *table["system"], *companions()])


def is_for_linux(name: str) -> bool:
    return name not in resources.table("packages")["not_for_linux"]


def from_conda_name(name: str) -> str:
    return str(resources.table("packages")["conda_names"].get(name, name))
