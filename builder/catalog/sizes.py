"""How large a download is, also where the index did not say."""

from functools import cache

from builder.catalog.tables import read_table
from builder.model.lock import Package, Prefix
from builder.model.versions import version_key

MEGABYTE = 10**6
_OF_AN_UNLISTED_PACKAGE = MEGABYTE


def package_size(package: Package) -> int:
    """Returns the size that the lock gives, or else an estimate from envs/sizes.yaml."""
    if package.size or not package.files:
        return package.size
    steps = _table().get(package.name)
    if not steps:
        return _OF_AN_UNLISTED_PACKAGE
    megabytes = next(iter(steps.values()))
    for version, size in steps.items():
        if version_key(version) <= version_key(package.version):
            megabytes = size
    return megabytes * MEGABYTE


def prefix_size(prefix: Prefix) -> int:
    """A conda channel always gives sizes."""
    conda_size = sum(package.file.size for package in prefix.conda)
    return conda_size + sum(package_size(wheel) for wheel in prefix.wheels)


@cache
def _table() -> dict[str, dict[str, int]]:
    return read_table("sizes", dict[str, dict[str, int]])
