"""Making the layers that hold Python, CUDA and the packages. This is done on the node whose store has the downloads.

A layer is kept as a folder of hard links into the store's caches, so it takes almost no room. Its tar archive is
never stored: the folder gives the same one each time, as each of its files is checked by hash before it is used.
"""

import base64
import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from builder.image.plan import PYTHON_FOLDER, PackageLayer, PrefixLayer, plan_image
from builder.image.tars import measure, paths_below, tar_of_folder
from builder.model.fingerprint import fingerprint
from builder.model.formats import as_data
from builder.model.lock import Lock
from builder.store.distributions import distributions_of
from builder.store.entry_names import Role, entry_names
from builder.store.installer import FOLDER_BYTES, Installer
from builder.store.pip_install import install_options
from builder.system import threads
from builder.system.files import write_atomically

RECIPE = 1
"""The version of the layers. Raise it when the same lock comes to give other layers, so that stored ones are remade."""
_ROOT = "root"
_SUMMARY = "layer.json"
PlannedLayer = PrefixLayer | PackageLayer
_SHELL_LAUNCHER = rb"""#!/bin/sh\n'''exec' .* "\$0" "\$@"\n' '''"""
"""A pattern for the lines that uv starts a script with if the path of its Python is long or has a space."""


@dataclass(frozen=True, kw_only=True)
class InstalledLayer:
    name: str
    entry: str
    digest: str
    size: int
    unrepeatable: list[str]
    """The packages in it that another machine or another day may build differently."""


@contextmanager
def installed_layers(installer: Installer, lock: Lock) -> Iterator[list[InstalledLayer]]:
    """Makes the missing or damaged layers in parallel, yields all layers, and holds them while the block runs."""
    plan = plan_image(lock)
    maker = _LayerMaker(installer, lock)
    layers: list[PlannedLayer] = [*plan.prefixes, *plan.packages]
    with installer.store.holding(maker.entry_of(layer) for layer in layers):
        with installer.room_for(lock):
            futures = [threads.in_background(partial(maker.made, layer)) for layer in layers]
            wait(futures)
        yield [future.result() for future in futures]


def layer_content(installer: Installer, entry: str) -> Iterator[bytes]:
    """Yields the tar archive of a layer that `installed_layers` is holding."""
    yield from tar_of_folder(installer.store.path(entry) / _ROOT)


class _LayerMaker:
    def __init__(self, installer: Installer, lock: Lock) -> None:
        self._installer = installer
        self._lock = lock
        self._entries = entry_names(lock)

    def entry_of(self, layer: PlannedLayer) -> str:
        if isinstance(layer, PrefixLayer):
            inputs: list[object] = [self._entries[layer.role]]
        else:
            packages = [as_data(package) for package in layer.packages]
            inputs = [self._entries[Role.PYTHON], packages, install_options(layer.packages, self._lock)]
        return f"layer-{layer.name}-{fingerprint([RECIPE, inputs])}"

    def made(self, layer: PlannedLayer) -> InstalledLayer:
        """Returns the layer from the store, after making or repairing it if need be."""
        entry = self.entry_of(layer)
        folder = self._installer.sealed.ensure(
            entry, partial(self._make, layer), label=self._label(layer), needs=self._linked_entries(layer), by_hash=True
        )
        return InstalledLayer(name=layer.name, entry=entry, **json.loads((folder / _SUMMARY).read_text()))

    def _label(self, layer: PlannedLayer) -> str:
        if isinstance(layer, PrefixLayer):
            return f"layer: {layer.name} {layer.prefix.version}"
        return f"layer: {layer.name}, for {self._lock.framework} {self._lock.framework_package.version}"

    def _linked_entries(self, layer: PlannedLayer) -> list[str]:
        """Returns the entries that count the size of the layer's files. The layer must go when one of them does."""
        if isinstance(layer, PrefixLayer):
            role = layer.role
        elif self._lock.framework_package in layer.packages:
            role = Role.FRAMEWORK_WHEEL
        else:
            role = Role.OTHER_WHEELS
        if layer.folder == PYTHON_FOLDER:
            return [self._entries[role], self._entries[Role.BYTECODE]]
        return [self._entries[role]]

    def _make(self, layer: PlannedLayer, entry_folder: Path) -> int:
        """Installs the layer into its entry's folder, and returns the size that it adds to the store."""
        root = entry_folder / _ROOT
        folder = root / layer.folder.lstrip("/")
        folder.mkdir(parents=True)
        unrepeatable = []
        if isinstance(layer, PrefixLayer):
            self._installer.install_prefix_as(layer.role, layer.prefix, folder, layer.folder)
        else:
            self._installer.install_packages_into(folder, layer.packages, self._lock)
            _point_launchers_at(f"{PYTHON_FOLDER}/bin/python", folder, in_place_of=self._python())
            unrepeatable = self._unrepeatable_builds(layer, folder)
        if layer.folder == PYTHON_FOLDER:
            self._installer.compile(folder, self._lock)
        digest, size = measure(tar_of_folder(root))
        summary = {"digest": digest, "size": size, "unrepeatable": unrepeatable}
        (entry_folder / _SUMMARY).write_text(json.dumps(summary))
        return _unshared_size(root)

    def _python(self) -> Path:
        return self._installer.interpreter(self._lock.python)

    def _unrepeatable_builds(self, layer: PackageLayer, folder: Path) -> list[str]:
        """Returns the names of the layer's source packages that may build differently another time.

        A build repeats only if the lock's date pins its tools, and it needs no compiler.
        """
        names = []
        for package in layer.packages:
            if not package.from_source:
                continue
            kept_the_date = self._lock.as_of and package.name not in self._installer.built_without_the_date
            has_pinned_tools = kept_the_date and not package.source
            is_compiled = any(each.is_compiled for each in distributions_of([package], folder))
            if is_compiled or not has_pinned_tools:
                names.append(package.name)
        return names


def _unshared_size(root: Path) -> int:
    """Returns the size of the folders, and of the files that are not links into a cache."""
    total = 0
    for _, path in paths_below(root):
        status = os.lstat(path)
        if os.path.isdir(path):
            total += FOLDER_BYTES
        elif status.st_nlink == 1:
            total += status.st_size
    return total


def _point_launchers_at(python: str, prefix: Path, *, in_place_of: Path) -> None:
    """Rewrites the scripts in `bin`, and their RECORD lines, as they would be had `python` installed them."""
    shebang = re.compile(_SHELL_LAUNCHER + b"|#!" + re.escape(os.fsencode(in_place_of)))
    python_folder = os.fsencode(in_place_of.parent.parent.name)
    changed = {}
    for script in prefix.glob("bin/*"):
        content = script.read_bytes() if script.is_file() else b""
        found = shebang.match(content)
        if found and python_folder in found[0]:
            content = f"#!{python}".encode() + content[found.end() :]
            write_atomically(script, content, durable=False)
            script.chmod(0o755)
            changed[f"../../../bin/{script.name}"] = content
    for record in prefix.glob("lib/python*/site-packages/*.dist-info/RECORD"):
        _update_record(record, changed)


def _update_record(record: Path, changed: Mapping[str, bytes]) -> None:
    with record.open(encoding="utf-8", newline="") as lines:
        rows = [row for row in csv.reader(lines) if row]
    if not any(row[0] in changed for row in rows):
        return
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        if content := changed.get(row[0]):
            checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            writer.writerow([row[0], f"sha256={checksum}", len(content)])
        else:
            writer.writerow(row)
    write_atomically(record, text.getvalue(), durable=False)
