"""Installing a lock into the store, sharing all that it has in common with other locks."""

import json
import os
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from builder import resources
from builder.catalog import cuda_stacks
from builder.catalog.packages import package_size, prefix_size
from builder.index.uv import Uv
from builder.index.uv_failures import failure
from builder.model.errors import DISK_HINT, Fault
from builder.model.formats import as_data
from builder.model.lock import Lock, Package, Prefix
from builder.model.versions import minor
from builder.redaction import url_variables
from builder.store.distributions import WheelCache, distributions_of
from builder.store.entry_names import (
    SHARED_WHEELS,
    Role,
    entry_names,
    prefix_name,
    prefixes_of,
    release_in,
    xla_off_files,
)
from builder.store.file_manifests import Hasher
from builder.store.pip_install import pip_install
from builder.store.sealed_entries import DOWNLOADS, SealedEntries
from builder.store.store import Store
from builder.store.unpacked_packages import UnpackedPackages, release_key
from builder.system import progress, subprocesses, threads
from builder.system.files import remove_tree, write_atomically

UNPACKED_FACTOR = 3
"""A download is about this many times larger once it is installed."""
FOLDER_BYTES = 4096
_HASHER = Hasher()
"""One hasher for all the installers of a command, so that none reads a file that another has just hashed."""
_PREFIX_TITLES = {Role.PYTHON: "Python", Role.CUDA: "CUDA", Role.CUDNN: "cuDNN"}
_SEEN_AS = "/opt/python"
"""The prefix that all bytecode names. Python replaces it with where it finds a module, so venvs and images can share
their bytecode."""


@dataclass(frozen=True, kw_only=True)
class Installed:
    """Where a lock's environment is in the store."""

    venv: Path
    read_only: tuple[Path, ...]
    """The folders that a run reads: the prefixes and the venv."""
    variables: dict[str, str]

    @property
    def python(self) -> Path:
        return _python_in(self.venv)


@dataclass(frozen=True)
class _Target:
    """Where uv is to install: for this Python, and with these options."""

    python: Path
    options: Sequence[str] = ()


class Installer:
    """Installs locks into a store, and parts of them into the layers of an image."""

    def __init__(self, store: Store, uv: Uv) -> None:
        self.store = store
        self.uv = uv
        self.sealed = SealedEntries(store, _HASHER)
        self.built_without_the_date: set[str] = set()
        """The source packages whose build tools could not be those of their lock's day, for lack of upload times."""
        self._installing: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        """A mutex for each venv, so that of several runs that need it only the first announces its download."""

    @contextmanager
    def installed(self, lock: Lock) -> Iterator[Installed]:
        """Installs what is missing or damaged of the lock, and keeps all of it from pruning while the block runs."""
        with ExitStack() as held:
            undated_before = set(self.built_without_the_date)
            with progress.working(f"Installing {lock.environment}"), self._installing[entry_names(lock)[Role.VENV]]:
                held.enter_context(self.room_for(lock))
                installed = self._install(lock)
            if names := ", ".join(sorted(self.built_without_the_date - undated_before)):
                progress.note(
                    f"The index gives no upload times, so the tools that built {names} are not pinned by date."
                )
            yield installed

    def repair(self, lock: Lock, *, within: float = 0) -> bool:
        """Checks every file of the lock's environment by its hash, repairs it, and tells whether any was damaged.

        A repair by another trial or envbuild in the last `within` seconds counts too. Give the time since a failed
        trial began, as that trial may have met the damage.
        """
        since = time.time() - within
        names = entry_names(lock)
        with self.store.holding(names.values()):
            if not self.sealed.exists(names[Role.VENV]):
                return False
            with progress.working(f"Checking the files of {lock.environment}"):
                self._install(lock, by_hash=True)
            return any(self.sealed.was_repaired(name, since=since) for name in names.values())

    @contextmanager
    def room_for(self, lock: Lock) -> Iterator[None]:
        """Announces what the lock must download, makes room for that, and holds its entries while the block runs."""
        with self.store.holding(entry_names(lock).values()):
            if size := self.download_size(lock):
                progress.download(str(lock.environment), size)
                self.uv.indexes.announce_dead()
                self.store.make_room(size * UNPACKED_FACTOR)
            yield

    def download_size(self, lock: Lock) -> int:
        """Returns the size of the prefixes and the packages that the store lacks."""
        names = entry_names(lock)
        size = sum(prefix_size(prefix) for role, prefix in prefixes_of(lock).items() if not self.store.has(names[role]))
        if self.store.has(names[Role.VENV]):
            return size
        for role, packages in _by_cache(lock.packages, lock).items():
            cache = WheelCache(self.store.path(names[role]))
            size += sum(package_size(package) for package in packages if not cache.has_downloaded(package))
        return size

    def interpreter(self, python: Prefix) -> Path:
        """Installs this Python alone, and returns the path of its executable."""
        with self.store.holding([prefix_name(Role.PYTHON, python)]), progress.reported_to(progress.SILENT):
            return _python_in(self._ensure_prefix(Role.PYTHON, python))

    def install_prefix_as(self, role: Role, prefix: Prefix, folder: Path, seen_as: str) -> None:
        """Installs a prefix once more, for an image that has it at `seen_as`. Call it inside `room_for`."""
        self._ensure_prefix(role, prefix)
        self._install_prefix(role, prefix, folder, seen_as)

    def install_python_into(self, folder: Path, python: Prefix) -> Path:
        """Installs a Python that does not depend on the store, and returns the path of its executable."""
        with self.store.holding([prefix_name(Role.PYTHON, python)]):
            self.install_prefix_as(Role.PYTHON, python, folder, str(folder))
        return _python_in(folder)

    def install_packages_into(self, folder: Path, packages: Sequence[Package], lock: Lock) -> None:
        """Installs some of the lock's packages into a folder that is laid out like its Python's, for an image.

        Call it inside `room_for`.
        """
        target = _Target(self.interpreter(lock.python), [f"--prefix={folder}", "--no-installer-metadata"])
        wheels = [package for package in packages if not package.from_source]
        self._install_through_caches(folder, wheels, lock, target)
        # The caches may hold what another lock's tools have built from the same source.
        if sources := [package for package in packages if package.from_source]:
            with self.store.scratch() as scratch:
                self._pip_install(sources, lock, target, cache=scratch / "uv")

    def compile(self, folder: Path, lock: Lock) -> None:
        """Compiles the modules of a venv or a layer to bytecode. Call it inside `room_for`."""
        cache = self._ensure_bytecode_cache(lock)
        self.store.grow(cache.name, _compile_modules(folder, self.interpreter(lock.python), cache))

    def _ensure_bytecode_cache(self, lock: Lock) -> Path:
        return self.store.ensure(entry_names(lock)[Role.BYTECODE], lambda _: None, label=_bytecode_label(lock))

    def _install(self, lock: Lock, *, by_hash: bool = False) -> Installed:
        """Fetches CUDA, cuDNN and the framework in the background, while it installs Python and the other packages."""
        with self._fetching_the_framework(lock) as framework_download:
            return self._install_beside(framework_download, lock, by_hash=by_hash)

    def _install_beside(self, framework_download: Future[None] | None, lock: Lock, *, by_hash: bool) -> Installed:
        ensure_prefix = partial(self._ensure_prefix, by_hash=by_hash)
        downloads = {}
        for role, prefix in prefixes_of(lock).items():
            if role is not Role.PYTHON:
                downloads[role] = threads.in_background(partial(ensure_prefix, role, prefix))

        names = entry_names(lock)
        python = ensure_prefix(Role.PYTHON, lock.python)
        framework_cache = self._ensure_wheel_cache(Role.FRAMEWORK_WHEEL, lock)
        shared_cache = self._ensure_wheel_cache(Role.OTHER_WHEELS, lock)
        bytecode_cache = self._ensure_bytecode_cache(lock)

        def build_venv(venv: Path) -> int:
            # A repair builds it in another folder, and moves its files.
            arguments = ["--no-project", "--allow-existing", "--relocatable", "--python", str(_python_in(python))]
            self.uv.run("venv", *arguments, venv, cache=shared_cache.uv)
            target = _Target(_python_in(venv))
            others = [package for package in lock.packages if package != lock.framework_package]
            self._install_through_caches(venv, others, lock, target)
            if framework_download:
                self.compile(venv, lock)  # This puts the wait to use, since what is compiled is kept.
                threads.result_of(framework_download)
            self._install_through_caches(venv, [lock.framework_package], lock, target)
            for name, text in xla_off_files(lock).items():
                write_atomically(venv / site_packages(lock) / name, text)
            self.compile(venv, lock)
            # Its files are hard links into the caches, so it takes little more than its folders and their __pycache__.
            return 2 * FOLDER_BYTES * sum(each.folder_count for each in distributions_of(lock.packages, venv))

        venv = self.sealed.ensure(
            names[Role.VENV],
            build_venv,
            label=f"environment: {lock.framework} {lock.framework_package.version}, Python {lock.python.version}",
            needs=[names[Role.PYTHON], framework_cache.name, shared_cache.name, bytecode_cache.name],
            by_hash=by_hash,
        )
        gpu_folders = {role: str(download.result()) for role, download in downloads.items()}
        return Installed(
            venv=venv,
            read_only=(python, *map(Path, gpu_folders.values()), venv),
            variables=path_variables(str(venv), gpu_folders.get(Role.CUDA), gpu_folders.get(Role.CUDNN)),
        )

    def _fetching_the_framework(self, lock: Lock) -> AbstractContextManager[Future[None] | None]:
        """Starts the download of the framework's wheel, if it would otherwise wait for Python's.

        A build that may fail goes before that large download. The framework's own companions are known to build.
        """
        names = entry_names(lock)
        is_there = WheelCache(self.store.path(names[Role.FRAMEWORK_WHEEL])).has_downloaded(lock.framework_package)
        to_build = {package.name for package in lock.packages if package.from_source} - lock.framework.companions
        if is_there or to_build or self.sealed.exists(names[Role.PYTHON]):
            return nullcontext()
        return threads.alongside(partial(self._fetch_the_framework, lock))

    def _fetch_the_framework(self, lock: Lock) -> None:
        """Fills the wheel's cache. uv does that only as it installs, and needs no Python of the lock's to do so."""
        wheels = [lock.framework_package]
        cache = self._ensure_wheel_cache(Role.FRAMEWORK_WHEEL, lock)
        with self.store.scratch() as scratch, self._checked_wheels(cache, wheels):
            options = [f"--target={scratch / site_packages(lock)}", f"--python-version={lock.python.version}"]
            self._pip_install(wheels, lock, _Target(Path(sys.executable), options), cache=cache.uv)
            self.store.grow(cache.name, cache.add(wheels, distributions_of(wheels, scratch)))
            remove_tree(scratch)  # Removing a link changes its file's stamp, so this comes before the files are hashed.

    def _ensure_prefix(self, role: Role, prefix: Prefix, *, by_hash: bool = False) -> Path:
        name = prefix_name(role, prefix)
        build = partial(self._install_prefix, role, prefix, seen_as=str(self.store.path(name)))
        return self.sealed.ensure(name, build, label=_prefix_label(role, prefix), by_hash=by_hash)

    def _install_prefix(self, role: Role, prefix: Prefix, folder: Path, seen_as: str) -> None:
        """Links the prefix from the downloads in its entry, and fetches those that are missing or damaged."""
        name = prefix_name(role, prefix)
        downloads = self.store.path(name) / DOWNLOADS
        unpacked = UnpackedPackages(downloads, _HASHER)
        with self.store.mutex(name + DOWNLOADS):
            _note_damaged(unpacked.remove_damaged())
            with unpacked.installing():
                self._run_prefix_installer(prefix, folder, f"--downloads={downloads}", f"--seen-as={seen_as}")

    def _run_prefix_installer(self, prefix: Prefix, folder: Path, *options: str) -> None:
        with _temporary_file(json.dumps(as_data(prefix))) as listing:
            # It finds its packages exactly where this process does, be that the user's site or PYTHONPATH.
            search_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
            command: list[str | Path] = [sys.executable, "-s", resources.PREFIX_INSTALLER, listing, folder, *options]
            done = subprocesses.run(command, cwd=folder.parent, env=self.uv.environment() | {"PYTHONPATH": search_path})
        if done.returncode:
            raise failure(_without_traceback(done.stderr))

    def _ensure_wheel_cache(self, role: Role, lock: Lock) -> WheelCache:
        cache = WheelCache(self.store.path(entry_names(lock)[role]))
        label = f"{lock.framework} {lock.framework_package.version}" if role is Role.FRAMEWORK_WHEEL else "other wheels"
        self.store.ensure(cache.name, lambda _: None, label=label)
        return cache

    def _install_through_caches(self, folder: Path, packages: Sequence[Package], lock: Lock, target: _Target) -> None:
        """Installs each package from the cache that it belongs in, and adds what is new to that cache's size."""
        for role, group in _by_cache(packages, lock).items():
            cache = self._ensure_wheel_cache(role, lock)
            if wheels := [package for package in group if not package.from_source]:
                with self._checked_wheels(cache, wheels):
                    self._pip_install(wheels, lock, target, cache=cache.uv)
            if sources := [package for package in group if package.from_source]:
                with self._checked_builds(cache):
                    self._pip_install(sources, lock, target, cache=cache.builds / "uv")
            self.store.grow(cache.name, cache.add(group, distributions_of(group, folder)))

    @contextmanager
    def _checked_wheels(self, cache: WheelCache, wheels: Sequence[Package]) -> Iterator[None]:
        """Removes the damaged ones of these wheels from the cache, and locks them all while the block installs them.

        Other wheels can be installed from the cache meanwhile.
        """
        releases = {release_key(wheel.name, wheel.version) for wheel in wheels}
        unpacked = UnpackedPackages(cache.folder, _HASHER, releases)
        with ExitStack() as mutexes:
            for release in sorted(releases):
                mutexes.enter_context(self.store.mutex(f"wheel-{release}"))
            _note_damaged(unpacked.remove_damaged())
            try:
                with unpacked.installing():
                    yield
            except threads.Cancelled:
                if cache.name != SHARED_WHEELS:  # There, another install may be under way.
                    cache.remove_unfinished()
                raise

    @contextmanager
    def _checked_builds(self, cache: WheelCache) -> Iterator[None]:
        """Checks the cache of source builds, and locks it while the block installs from it.

        Any damage empties the whole cache, since a build may have used the damaged package as a tool.
        """
        with self.store.mutex(f"{cache.name}.builds"):
            unpacked = UnpackedPackages(cache.builds, _HASHER)
            if damaged := unpacked.remove_damaged():
                _note_damaged(damaged)
                remove_tree(cache.builds)
                unpacked = UnpackedPackages(cache.builds, _HASHER)
            with unpacked.installing():
                yield

    def _pip_install(self, packages: Sequence[Package], lock: Lock, target: _Target, *, cache: Path) -> None:
        url_variables.values_for(lock.sources)  # This raises an error if an address names a variable that is not set.
        # uv requires hashes of all the packages in one call or of none, and those from git have none.
        hashed = [package for package in packages if package.files]
        from_git = [package for package in packages if not package.files]
        for group in (hashed, from_git):
            if group and not pip_install(group, lock, target.options, self.uv, cache=cache, python=target.python):
                self.built_without_the_date.update(package.name for package in group if package.from_source)


def installed_releases(store: Store, framework: str) -> set[str]:
    """Returns the versions whose wheel is in the store. An install that failed leaves a cache with no size."""
    versions = set()
    for entry in store.entries():
        version = release_in(entry.name, framework)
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


def site_packages(lock: Lock) -> str:
    """Returns the folder of the lock's packages, relative to its venv or its Python's prefix."""
    return f"lib/python{minor(lock.python.version)}/site-packages"


def _compile_modules(folder: Path, python: Path, cache: Path) -> int:
    """Compiles the modules of a layer or a venv, each once for the cache, and returns the bytes that it has gained."""
    if not (folder / "lib").is_dir():
        return 0
    command: list[str | Path] = [python, "-I", "-S", "-B", resources.BYTECODE_COMPILER, folder, _SEEN_AS, cache]
    done = subprocesses.run(command)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise Fault(f"Cannot compile the installed modules: {last_line}", DISK_HINT)
    return int(done.stdout)


def _by_cache(packages: Sequence[Package], lock: Lock) -> dict[Role, list[Package]]:
    """Groups the packages by the cache that they belong in."""
    framework = lock.framework_package
    # The framework comes last, so that a package that cannot be built fails before the large download.
    groups = {
        Role.OTHER_WHEELS: [package for package in packages if package != framework],
        Role.FRAMEWORK_WHEEL: [package for package in packages if package == framework],
    }
    return {role: group for role, group in groups.items() if group}


def _note_damaged(packages: Sequence[str]) -> None:
    if packages:
        progress.note(f"Fetching {', '.join(sorted(set(packages)))} again, as the store's copy was damaged.")


def _bytecode_label(lock: Lock) -> str:
    return f"bytecode, Python {lock.python.version}"


def _prefix_label(role: Role, prefix: Prefix) -> str:
    return f"{_PREFIX_TITLES[role]} {prefix.version}"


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
