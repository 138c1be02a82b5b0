"""Installing a lock into the store, sharing all that it has in common with other locks."""

import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from builder.catalog import cuda_stacks
from builder.model.formats.lock import prefix_data
from builder.model.lock import Lock, Package, Prefix, requirements_text
from builder.model.progress import Progress
from builder.model.versions import minor
from builder.resolve.uv import Uv, failure
from builder.store.distributions import distributions_in
from builder.store.entry_names import Role, entry_names, prefix_name, prefixes_of, tensorflow_version_in
from builder.store.store import Store
from builder.store.xla_off import xla_off_files
from builder.system import resources, subprocesses, threads, url_variables
from builder.system.files import write_atomically

UNPACKED_FACTOR = 3
"""A download is about this many times larger once it is installed."""
_FOLDER_BYTES = 4096
_PREFIX_TITLES = {Role.PYTHON: "Python", Role.CUDA: "CUDA", Role.CUDNN: "cuDNN"}


@dataclass(frozen=True, kw_only=True)
class Installed:
    """Where a lock's environment is in the store."""

    venv: Path
    read_only: tuple[Path, ...]
    """The folders that a run reads: the prefixes and the venv."""
    bytecode: tuple[Path, ...]
    """The folders in which a run writes the bytecode that all venvs share."""
    variables: dict[str, str]

    @property
    def python(self) -> Path:
        return _python_in(self.venv)


@dataclass(frozen=True)
class _WheelCache:
    """An entry that holds unpacked wheels, to which the files of venvs are hard links, and their bytecode."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def uv(self) -> Path:
        return self.folder / "uv"

    @property
    def bytecode(self) -> Path:
        return self.folder / "bytecode"


class Installer:
    def __init__(self, store: Store, uv: Uv) -> None:
        self.store = store
        self.uv = uv

    @contextmanager
    def installed(self, lock: Lock, progress: Progress) -> Iterator[Installed]:
        """Installs what the store lacks of the lock, and keeps all of it from being pruned while the block runs."""
        with self.store.holding(entry_names(lock).values()):
            if size := self.download_size(lock):
                progress.download(str(lock.environment), size)
                self.store.make_room(size * UNPACKED_FACTOR)
            with progress.working(f"Installing {lock.environment}"):
                installed = self._install(lock)
            yield installed

    def download_size(self, lock: Lock) -> int:
        """Returns an estimate. Small wheels that another environment brought count again with a new TensorFlow."""
        sizes = {role: prefix.size for role, prefix in prefixes_of(lock).items()}
        sizes[Role.TENSORFLOW_WHEEL] = sum(package.size for package in lock.packages)
        names = entry_names(lock)
        return sum(size for role, size in sizes.items() if not self.store.has(names[role]))

    def interpreter(self, python: Prefix) -> Path:
        """Installs this Python alone, and returns its program."""
        with self.store.holding([prefix_name(Role.PYTHON, python)]):
            return _python_in(self._ensure_prefix(Role.PYTHON, python))

    def _install(self, lock: Lock) -> Installed:
        """Installs CUDA and cuDNN in the background, while it installs Python and the packages."""
        downloads = {}
        for role, prefix in prefixes_of(lock).items():
            if role is not Role.PYTHON:
                downloads[role] = threads.in_background(partial(self._ensure_prefix, role, prefix))

        names = entry_names(lock)
        tensorflow = f"TensorFlow {lock.tensorflow_package.version}"
        python = self._ensure_prefix(Role.PYTHON, lock.python)
        tensorflow_cache = self._ensure_wheel_cache(names[Role.TENSORFLOW_WHEEL], label=tensorflow)
        shared_cache = self._ensure_wheel_cache(names[Role.OTHER_WHEELS], label="other wheels")

        def build_venv(venv: Path) -> int:
            arguments = ["--no-project", "--allow-existing", "--python", str(_python_in(python))]
            self.uv.run("venv", *arguments, venv, cache=shared_cache.uv)
            self._install_packages(venv, lock, tensorflow_cache, shared_cache)
            return self._share_with_caches(venv, lock, tensorflow_cache, shared_cache)

        venv = self.store.ensure(
            names[Role.VENV],
            build_venv,
            label=f"environment: {tensorflow}, Python {lock.python.version}",
            needs=[names[Role.PYTHON], tensorflow_cache.name, shared_cache.name],
        )
        _add_xla_off_files(venv, lock)
        gpu_folders = {role: str(download.result()) for role, download in downloads.items()}
        return Installed(
            venv=venv,
            read_only=(python, *map(Path, gpu_folders.values()), venv),
            bytecode=(tensorflow_cache.bytecode, shared_cache.bytecode),
            variables=path_variables(str(venv), gpu_folders.get(Role.CUDA), gpu_folders.get(Role.CUDNN)),
        )

    def _ensure_prefix(self, role: Role, prefix: Prefix) -> Path:
        label = f"{_PREFIX_TITLES[role]} {prefix.version}"
        return self.store.ensure(prefix_name(role, prefix), partial(self._build_prefix, prefix), label=label)

    def _build_prefix(self, prefix: Prefix, folder: Path) -> None:
        with _temporary_file(json.dumps(prefix_data(prefix))) as listing:
            command: list[str | Path] = [sys.executable, "-I", resources.PREFIX_INSTALLER, listing, folder]
            done = subprocesses.run(command, cwd=folder.parent, env={**os.environ, **self.uv.variables})
        if done.returncode:
            raise failure(_without_traceback(done.stderr))

    def _ensure_wheel_cache(self, name: str, *, label: str) -> _WheelCache:
        cache = _WheelCache(self.store.path(name))
        self.store.ensure(name, lambda _: cache.bytecode.mkdir(), label=label)
        return cache

    def _install_packages(
        self, venv: Path, lock: Lock, tensorflow_cache: _WheelCache, shared_cache: _WheelCache
    ) -> None:
        # uv requires hashes of all the packages in one call or of none, and those from git have none.
        others = [package for package in lock.packages if package != lock.tensorflow_package]
        hashed = [package for package in others if package.files]
        from_git = [package for package in others if not package.files]
        self._pip_install(venv, hashed, lock, shared_cache)
        self._pip_install(venv, from_git, lock, shared_cache)
        self._pip_install(venv, [lock.tensorflow_package], lock, tensorflow_cache)

    def _pip_install(self, venv: Path, packages: Sequence[Package], lock: Lock, cache: _WheelCache) -> None:
        if not packages:
            return
        url_variables.values_for(lock.sources)  # This raises an error if an address names a variable that is not set.
        options = [*install_options(packages, lock), "--link-mode=hardlink", f"--python={_python_in(venv)}"]
        with _temporary_file(requirements_text(packages)) as listing:
            self.uv.run("pip", "install", *options, "--requirements", listing, cache=cache.uv)

    def _share_with_caches(
        self, venv: Path, lock: Lock, tensorflow_cache: _WheelCache, shared_cache: _WheelCache
    ) -> int:
        """Links each package's bytecode to its cache, and adds the wheels that are new to the caches' sizes.

        Returns the venv's own size. Its files are hard links into the caches, so that is little more than its folders.
        """
        added_bytes: Counter[str] = Counter()
        folder_count = 0
        for distribution in distributions_in(venv):
            cache = tensorflow_cache if distribution.is_of(lock.tensorflow_package) else shared_cache
            bytecode = cache.bytecode / distribution.wheel_id
            is_new_in_cache = not bytecode.exists()
            added_bytes[cache.name] += distribution.size if is_new_in_cache else 0
            folder_count += distribution.folder_count
            distribution.share_bytecode(bytecode)
        for name, size in added_bytes.items():
            self.store.grow(name, size)
        return folder_count * _FOLDER_BYTES


def installed_tensorflows(store: Store) -> set[str]:
    """Returns the versions whose wheel is in the store. An install that failed leaves a cache with no size."""
    versions = set()
    for entry in store.entries():
        version = tensorflow_version_in(entry.name)
        if version and entry.size:
            versions.add(version)
    return versions


def path_variables(python: str, cuda: str | None, cudnn: str | None) -> dict[str, str]:
    """Returns the variables by which programs find an environment that is installed in these folders."""
    if not (cuda and cudnn):
        return {"PATH": f"{python}/bin"}
    variables = cuda_stacks.loader_variables(cuda, cudnn)
    variables["PATH"] = f"{python}/bin:{variables['PATH']}"
    if " " in cuda:
        variables["XLA_FLAGS"] = variables["XLA_FLAGS"].replace(cuda, f'"{cuda}"')
    return variables


def install_options(packages: Sequence[Package], lock: Lock) -> list[str]:
    """Returns the options with which `uv pip install` installs exactly these packages."""
    options = ["--no-deps"]
    if all(package.files for package in packages):  # One from git has no files, and its commit is its hash.
        options.append("--require-hashes")
    if lock.as_of and any(package.from_source and not package.source for package in packages):
        options.append(f"--exclude-newer={lock.as_of}T23:59:59Z")  # The date pins the tools that build them.
    return options


def site_packages(lock: Lock) -> str:
    """Returns the folder of the lock's packages, as seen from its venv or its Python's prefix."""
    return f"lib/python{minor(lock.python.version)}/site-packages"


def _add_xla_off_files(venv: Path, lock: Lock) -> None:
    """A venv is named after its packages alone, so it may have been built for a lock without the switch."""
    for name, text in xla_off_files(lock).items():
        path = venv / site_packages(lock) / name
        if not path.is_file() or path.read_text(encoding="utf-8") != text:
            write_atomically(path, text)


def _python_in(folder: Path) -> Path:
    return folder / "bin" / "python"


def _without_traceback(output: str) -> str:
    """Returns what follows a traceback's last frame, or all of the output if it has no traceback."""
    if "Traceback" not in output:
        return output
    return output.rpartition("\n    ")[2]


@contextmanager
def _temporary_file(text: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "listing.txt")
        path.write_text(text, encoding="utf-8")
        yield path
