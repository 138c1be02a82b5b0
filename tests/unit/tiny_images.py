"""Layers and images of a few bytes."""

import io
import json
import tarfile

from builder.image.assembly import configuration, image_of
from builder.image.plan import plan_image
from builder.registry.oci import TAR_LAYER_TYPE, Blob
from tests.unit.locks import a_lock

EMPTY_BASE = {"rootfs": {"diff_ids": []}}


def layer(members):
    """A name that ends in / is a folder. A content that starts with -> is a symbolic link, and with => a hard one."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if name.endswith("/"):
                member.type, member.mode = tarfile.DIRTYPE, 0o555
            elif content.startswith(("->", "=>")):
                member.type = tarfile.SYMTYPE if content.startswith("->") else tarfile.LNKTYPE
                member.linkname = content[2:]
            else:
                member.size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    return Blob.of(data.getvalue(), TAR_LAYER_TYPE)


def image_with(*layers):
    named = {str(number): each for number, each in enumerate(layers)}
    return image_of(configuration(plan_image(a_lock()), EMPTY_BASE, named), layers)


def files_of(blob):
    with tarfile.open(fileobj=io.BytesIO(blob.content())) as archive:
        return {member.name: archive.extractfile(member).read().decode() for member in archive if member.isfile()}


def members_of(blob):
    with tarfile.open(fileobj=io.BytesIO(blob.content())) as archive:
        return {member.name: member for member in archive}


def document(blob):
    return json.loads(blob.content())
