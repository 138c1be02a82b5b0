"""Installing a lock's Debian packages: into a base image in the engine, or with no engine in a namespace."""

import os
import posixpath
import stat
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from builder.image import tars
from builder.image.plan import base_reference
from builder.image.unpacking import WHITEOUT, unpack
from builder.isolation import sandbox
from builder.isolation.disk import Disk
from builder.isolation.plan import Abilities, plan
from builder.isolation.workspace import Workspace
from builder.model.errors import NETWORK_HINT, Fault
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.redaction.text import without_credentials
from builder.registry.oci import Blob
from builder.store.derived_image import Recipe, apt_install, derived_image
from builder.store.store import Store
from builder.system import progress, subprocesses
from builder.system.engine import Engine

_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_VARIABLES = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
# The namespace has no user but root, so apt cannot change to its own, and no file can be given away.
_INSTALL = """
umask 022
apt-get -o APT::Sandbox::User=root update &&
apt-get -o APT::Sandbox::User=root -o DPkg::Options::=--force-not-root install --yes --no-install-recommends "$@" &&
apt-get clean &&
rm -rf /var/lib/apt/lists/*
"""
_CHOWN_PROGRAMS = ("/bin/chown", "/bin/chgrp")
_HINT = "Check the packages' names, the network and the proxy, then run the same command again."
_QUOTED_CHARACTERS = 500
Snapshot = dict[str, tuple[int, int]]
"""The inode of each path and the time of its last change, by the path's name in a layer."""


def base_with_packages(engine: Engine, store: Store, lock: Lock) -> str:
    """Returns the name of an image that is the base and one more layer. With no Debian packages, it is the base."""
    base = base_reference(lock)
    base_id = engine.fetch(base)["Id"]
    packages = sorted(set(lock.system))
    if not packages:
        return base
    recipe = Recipe(
        tag=f"debian-{fingerprint([base_id, packages])}",
        label=f"Debian's {', '.join(packages)}",
        base=base_id,
        script=apt_install(packages),
        hint=_HINT,
    )
    return derived_image(engine, store, recipe)


def installed_without_an_engine(packages: Sequence[str], base_layers: Sequence[Blob], scratch: Path) -> Iterator[bytes]:
    """Returns what the packages add to the base, as a layer. All its files belong to root."""
    names = ", ".join(packages)
    root = scratch / "root"
    if not sandbox.has_namespaces():
        raise Fault(
            f"Debian's {names} can be installed only by a Docker engine or in a user namespace, and neither works.",
            "Start Docker, or allow user namespaces, and run the same command again.",
        )
    with progress.working(f"Installing Debian's {names}", slow=True):
        unpack(base_layers, root)
        view = sandbox.image_root(root)
        before = _snapshot(root)
        proxies = {name: os.environ[name] for name in _PROXIES if name in os.environ}
        no_op = scratch / "true"
        no_op.write_text("#!/bin/sh\n")
        no_op.chmod(0o755)
        view = replace(view, read_only={Path(program): no_op for program in _CHOWN_PROGRAMS})
        workspace = Workspace(plan(view, Abilities(overlays=False), Disk()), scratch)
        words = ["sh", "-c", _INSTALL, "sh", *packages]
        command = sandbox.in_namespace(workspace, scratch, words, _VARIABLES | proxies, as_root=True)
        done = subprocesses.run(command, errors_in_output=True)
    if done.returncode:
        last_output = " ".join(without_credentials(done.stdout).split())[-_QUOTED_CHARACTERS:]
        raise Fault(f"Cannot install Debian's {names}: {last_output}", NETWORK_HINT)
    return tars.tar_of(_changes(root, before))


def _snapshot(root: Path) -> Snapshot:
    snapshot = {}
    for name, path in tars.paths_below(root):
        status = os.lstat(path)
        snapshot[name] = (status.st_ino, status.st_ctime_ns)
    return snapshot


def _changes(root: Path, before: Snapshot) -> Iterator[tars.Member]:
    """Yields the members of a layer with all that has changed below `root`, and a whiteout for each deleted path."""
    after = _snapshot(root)
    changed = {name for name in after if after[name] != before.get(name)}
    for name in list(changed):
        changed.update(parent.as_posix() for parent in Path(name).parents)
    for name in after:
        mode = os.lstat(root / name).st_mode
        if name in changed and (stat.S_ISDIR(mode) or stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            member = tars.path_member(name, root / name)
            member.header.mode = stat.S_IMODE(mode)  # System paths such as /tmp need their real modes.
            yield member
    for name in sorted(before.keys() - after.keys()):
        folder, last = posixpath.split(name)
        if (root / folder).is_dir() and not (root / folder).is_symlink():
            yield tars.bytes_member(posixpath.join(folder, WHITEOUT + last), b"")
