"""Turning what Colab has installed into what an index offers."""

import re

from builder.catalog.packages import version_in_wheel_name
from builder.model.versions import exact_version
from builder.project.needs import Needs
from builder.system import resources

_VENDOR_BUILD = re.compile(r"(.+)\+(cu\d|cuda|cpu|rocm|zzzcolab|ubuntu).*")
_SYSTEM_BUILD = re.compile(r"(.+)\.dev0")
"""Some packages of the Ubuntu under Colab call themselves so."""


def replace_colab_packages(needs: Needs) -> None:
    """Leaves out Colab's system packages, and takes the plain release for a build such as 2.1.0+cu118."""
    is_colab_freeze = "google-colab" in needs.left_out
    if is_colab_freeze:
        own = needs.names.intersection(resources.table("packages")["colab_system"])
        needs.remove(own)
        needs.left_out += sorted(own)
    if needs.index_url or needs.extra_index_urls:
        return  # The index that the file names may have these builds.

    plain = []
    for listed in needs.listed:
        version = exact_version(listed.requirement)
        if is_colab_freeze and listed.requirement.url:
            version = version_in_wheel_name(listed.requirement.url)
        build = _VENDOR_BUILD.fullmatch(version or "")
        if is_colab_freeze and not build:
            build = _SYSTEM_BUILD.fullmatch(version or "")
        if build:
            plain.append((listed, build[1]))
            needs.notes.append(f"{listed.name} {version} is a build from outside the index; taking {build[1]}.")
    needs.remove({listed.name for listed, _ in plain})
    for listed, release in plain:
        marker = f"; {listed.requirement.marker}" if listed.requirement.marker else ""
        needs.add(f"{listed.name}=={release}{marker}", listed.where)
