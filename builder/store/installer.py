"""Installing a Lock into the store, sharing all that it has in common with other locks."""

import csv
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from builder.catalog import cuda_stacks
from builder.model.fingerprint import fingerprint
from builder.model.formats.lock import package_data, prefix_data
from builder.model.lock import Lock, Package, Prefix, requirements_text
from builder.model.progress import Progress
from builder.resolve.uv import Uv, failure
from builder.store.store import Store
from builder.system import resources, subprocesses, threads, url_variables

UNPACKED = 3
"""About how much larger a download is once installed."""
FOLDER_BYTES = 4096
SHARED_WHEELS = "wheels-shared"


@dataclass(frozen=True)
class Installed:
    environment: Path
    read_only: tuple[Path, ...]
    bytecode: tuple[Path, ...]
    variables: dict[str, str]

    @property
    def python(self) -> Path:
        return self.environment / "bin" / "python"


def entry_names(lock: Lock) -> dict[str, str]:
    """The store entries that a lock uses, by their role."""
    prefixes = {"python": lock.python, "cuda": lock.cuda, "cudnn": lock.cudnn}
    names = {role: _prefix_name(role, prefix) for role, prefix in prefixes.items() if prefix}
    # TensorFlow's wheel is most of the space, so each has a cache of its own that can be dropped alone.
    names["core"] = f"wheels-{lock.tensorflow_package.version}-{fingerprint(package_data(lock.tensorflow_package))}"
    names["wheels"] = SHARED_WHEELS
    names["environment"] = f"env-{fingerprint([names['python'], [package_data(package) for package in lock.packages]])}"
    return names


def installed_tensorflows(store: Store) -> set[str]:
    cached = (entry.name for entry in store.entries() if entry.size and entry.name != SHARED_WHEELS)
    return {name.split("-")[1] for name in cached if name.startswith("wheels-")}


def path_variables(python: str, cuda: str | None, cudnn: str | None) -> dict[str, str]:
    """What makes programs find an environment that is installed in these folders."""
    found = cuda_stacks.loader_variables(cuda, cudnn) if cuda and cudnn else {}
    if cuda and " " in cuda:
        found["XLA_FLAGS"] = found["XLA_FLAGS"].replace(cuda, f'"{cuda}"')
    return found | {"PATH": ":".join(filter(None, [f"{python}/bin", found.get("PATH")]))}


class Installer:
    def __init__(self, store: Store, uv: Uv) -> None:
        self.store = store
        self.uv = uv

    @contextmanager
    def installed(self, lock: Lock, progress: Progress) -> Iterator[Installed]:
        names = entry_names(lock)
        with self.store.holding(names.values()):
            if size := self.download_size(lock):
                progress.download(str(lock.environment), size)
                self.store.make_room(size * UNPACKED)
            with progress.working(f"Installing {lock.environment}"):
                self._install(lock, names)
            paths = {role: self.store.path(name) for role, name in names.items()}
            cuda, cudnn = (str(paths[role]) if role in paths else None for role in ("cuda", "cudnn"))
            yield Installed(
                environment=paths["environment"],
                read_only=tuple(path for role, path in paths.items() if role not in ("core", "wheels")),
                bytecode=(paths["core"] / "bytecode", paths["wheels"] / "bytecode"),
                variables=path_variables(str(paths["environment"]), cuda, cudnn),
            )

    def download_size(self, lock: Lock) -> int:
        """At most: small wheels that another environment brought are counted again with a new TensorFlow."""
        sizes = {"core": sum(package.size for package in lock.packages), "python": lock.python.size}
        sizes |= {"cuda": lock.cuda.size, "cudnn": lock.cudnn.size} if lock.cuda and lock.cudnn else {}
        return sum(sizes.get(role, 0) for role, name in entry_names(lock).items() if not self.store.has(name))

    def interpreter(self, python: Prefix) -> Path:
        with self.store.holding([_prefix_name("python", python)]):
            return self._prefix("python", python) / "bin" / "python"

    def _install(self, lock: Lock, names: dict[str, str]) -> None:
        stack = (("cuda", lock.cuda), ("cudnn", lock.cudnn))
        fetching = [threads.in_background(partial(self._prefix, role, prefix)) for role, prefix in stack if prefix]
        python = self._prefix("python", lock.python) / "bin" / "python"
        caches = {names["core"]: f"TensorFlow {lock.tensorflow_package.version}", names["wheels"]: "other wheels"}
        for name, label in caches.items():
            self.store.ensure(name, lambda folder: (folder / "bytecode").mkdir(), label=label)
        self.store.ensure(
            names["environment"],
            lambda folder: self._environment(folder, lock, python, caches),
            label=f"environment: TensorFlow {lock.tensorflow_package.version}, Python {lock.python.version}",
            needs=[names["python"], *caches],
        )
        for future in fetching:
            future.result()

    def _prefix(self, role: str, prefix: Prefix) -> Path:
        def build(folder: Path) -> None:
            with _temporary_file(json.dumps(prefix_data(prefix))) as listing:
                command = [sys.executable, "-I", *map(str, [resources.PREFIX_INSTALLER, listing, folder])]
                done = subprocesses.run(command, cwd=folder.parent, env={**os.environ, **self.uv.variables})
            if done.returncode:
                raise failure(done.stderr.rpartition("\n    ")[2] if "Traceback" in done.stderr else done.stderr)

        label = {"python": "Python", "cuda": "CUDA", "cudnn": "cuDNN"}[role]
        return self.store.ensure(_prefix_name(role, prefix), build, label=f"{label} {prefix.version}")

    def _environment(self, folder: Path, lock: Lock, python: Path, caches: dict[str, str]) -> int:
        """Returns its own size. Its files are hard links into the caches, so that is little more than its folders."""
        core, shared = map(self.store.path, caches)
        self.uv.run("venv", "--no-project", "--allow-existing", "--python", python, folder, cache=shared / "uv")
        others = [package for package in lock.packages if package != lock.tensorflow_package]
        self._pip_install(folder, [package for package in others if package.files], lock, shared)
        self._pip_install(folder, [package for package in others if not package.files], lock, shared)
        self._pip_install(folder, [lock.tensorflow_package], lock, core)
        core_record = f"{lock.tensorflow_package.name.replace('-', '_')}-{lock.tensorflow_package.version}.dist-info"
        grown: Counter[Path] = Counter()
        folders = 0
        for record in folder.glob("lib/python*/site-packages/*.dist-info/RECORD"):
            owner = core if record.parent.name == core_record else shared
            bytecode = owner / "bytecode" / f"{record.parent.stem}-{fingerprint(record.with_name('WHEEL').read_text())}"
            files = _recorded_files(record)
            grown[owner] += 0 if bytecode.exists() else sum(files.values())
            folders += len(set(map(os.path.dirname, files)))
            _share_bytecode(record.parent.parent, files, bytecode)
        for owner, size in grown.items():
            self.store.grow(owner.name, size)
        return folders * FOLDER_BYTES

    def _pip_install(self, folder: Path, packages: Sequence[Package], lock: Lock, cache: Path) -> None:
        if not packages:
            return
        url_variables.values_for(lock.sources)
        with _temporary_file(requirements_text(list(packages))) as listing:
            options = [*install_options(packages, lock), "--link-mode=hardlink", f"--python={folder}/bin/python"]
            self.uv.run("pip", "install", *options, "--requirements", listing, cache=cache / "uv")


def install_options(packages: Sequence[Package], lock: Lock) -> list[str]:
    """For `uv pip install`. A git commit is its own hash, and the date pins the tools that build source packages."""
    hashed = ["--require-hashes"] if all(package.files for package in packages) else []
    building = lock.as_of and any(package.from_source and not package.source for package in packages)
    return ["--no-deps", *hashed, *([f"--exclude-newer={lock.as_of}T23:59:59Z"] if building else [])]


def _recorded_files(record: Path) -> dict[str, int]:
    """A wheel lists its files' sizes, and walking TensorFlow's 15,000 files for them takes seconds."""
    with record.open(encoding="utf-8", newline="") as rows:
        return {row[0]: int(row[2] or 0) for row in csv.reader(rows) if len(row) == 3}


def _share_bytecode(site_packages: Path, files: Iterable[str], shared: Path) -> None:
    """Points each __pycache__ of a package at one place, so that a module is compiled once for all environments."""
    shared.mkdir(exist_ok=True)
    for folder in {os.path.dirname(file) for file in files if file.endswith(".py")}:
        link = site_packages / folder / "__pycache__"
        if not folder.startswith("..") and not os.path.lexists(link):
            target = shared / folder / "__pycache__"
            target.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)


def _prefix_name(role: str, prefix: Prefix) -> str:
    return f"{role}-{prefix.version}-{fingerprint(prefix_data(prefix))}"


@contextmanager
def _temporary_file(text: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "listing.txt")
        path.write_text(text, encoding="utf-8")
        yield path
