"""The files of one release, found by their path or their module. TensorFlow and its Keras are read as one."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from builder.catalog.keras import BUILT_IN_FOLDERS, KERAS, has_separate_keras, module_places
from builder.catalog.packages import providers_like
from builder.model.framework import default_framework
from builder.upstream.release_file import ReleaseFile
from builder.upstream.wheels import RemoteWheels, Wheel

SMALL_PACKAGE = 3 * 2**20
"""If a package's Python files are no larger than this when compressed, all of them may be searched."""
_MOST_NAMESAKES = 4
_DEEPEST_PUBLIC_MODULE = 3
_TEST_FILE = re.compile(r"(^|/)tests?/|_test\.py$")


class Sources:
    """The files of one release of a package."""

    main_folder = ""
    """Where to search for code that no traceback leads to."""

    def __init__(self, wheels: RemoteWheels, package: str, version: str) -> None:
        self._wheels = wheels
        self._package = package
        self._version = version
        self._places: dict[str, tuple[str, ...]] = {}
        self._modules_of = cache(_modules_in)

    def owner_of(self, path: str) -> tuple[str, str]:
        """Returns the package and the version whose wheel would hold this path."""
        return self._package, self._version

    def is_home_of(self, package: str) -> bool:
        """Tells whether these files are those of the package, or of another that provides the same modules."""
        return self._package in providers_like(package)

    def file(self, path: str) -> ReleaseFile:
        return self._wheel_for(path).source(path)

    def has_file(self, path: str) -> bool:
        return path in self._wheel_for(path).files

    def provides(self, module: str) -> bool:
        """Tells whether the module's top-level package is here, and not in some other release."""
        return bool(self.locations(module.partition(".")[0]))

    def locations(self, module: str) -> list[str]:
        """Returns the paths at which a module lies. One that is compiled, or a bare folder, has no Python file."""
        paths = []
        for place in self._places_for(module):
            modules = self._modules_of(self._wheel_for(place.replace(".", "/") + "/"))
            if place in modules:
                paths.append(modules[place])
        return paths

    def public_modules(self) -> list[str]:
        """Returns the modules from which people import, the shortest names first."""
        public = []
        for module in self._modules_of(self._wheel_for("")):
            parts = module.split(".")
            is_private = any(part.startswith(("_", "test")) for part in parts)
            if not is_private and len(parts) <= _DEEPEST_PUBLIC_MODULE:
                public.append(module)
        return sorted(public, key=lambda module: module.count("."))

    def namesakes(self, path: str) -> list[ReleaseFile]:
        """Returns the file at this path or, if it has moved, those of its name in the most similar folders."""
        wheel, files = self._files_around(path)
        if path in wheel.files:
            return [wheel.source(path)]
        name = PurePosixPath(path).name
        if name == "__init__.py":
            name = "/".join(path.split("/")[-2:])
        alike = [file for file in files if file.endswith(f"/{name}")]
        alike.sort(key=lambda file: len(set(file.split("/")) & set(path.split("/"))), reverse=True)
        return [wheel.source(file) for file in alike[:_MOST_NAMESAKES]]

    def search(self, pattern: re.Pattern[str], *, around: str) -> Iterator[ReleaseFile]:
        """Yields the files that hold the pattern, in the package that has this path. A large one is not searched."""
        if not self.is_small(around):
            return
        wheel, files = self._files_around(around)
        wheel.fetch(files)
        for file in map(wheel.source, files):
            if pattern.search(file.text):
                yield file

    def is_small(self, around: str) -> bool:
        wheel, files = self._files_around(around)
        return wheel.download_size(files) <= SMALL_PACKAGE

    def _files_around(self, path: str) -> tuple[Wheel, list[str]]:
        wheel = self._wheel_for(path)
        return wheel, [file for file in wheel.files if file.endswith(".py") and not _TEST_FILE.search(file)]

    def _places_for(self, module: str) -> list[str]:
        for package, places in self._places.items():
            if f"{module}.".startswith(f"{package}."):
                return [place + module.removeprefix(package) for place in places]
        return [module]

    def _wheel_for(self, path: str) -> Wheel:
        return self._wheels.wheel(*self.owner_of(path))


class FrameworkSources(Sources):
    """The files of a TensorFlow and of the Keras beside it. TensorFlow's wheel is opened only if it is needed."""

    main_folder = f"{KERAS}/"  # TensorFlow itself is too large to search.

    def __init__(self, wheels: RemoteWheels, package: str, version: str, keras: str | None) -> None:
        super().__init__(wheels, package, version)
        self._keras = keras
        self._places = module_places(version, keras)

    def owner_of(self, path: str) -> tuple[str, str]:
        if self._keras and path.startswith(f"{KERAS}/"):
            return KERAS, self._keras
        return super().owner_of(path)

    def is_home_of(self, package: str) -> bool:
        return package in default_framework().packages

    def provides(self, module: str) -> bool:
        return module.partition(".")[0] in ("tensorflow", "tensorflow_core", KERAS)

    def public_modules(self) -> list[str]:
        parts = ("layers", "optimizers", "callbacks", "metrics", "losses", "models", "utils", "preprocessing.image")
        in_keras = [f"tensorflow.keras.{part}" for part in parts]
        return ["tensorflow.keras", *in_keras, "tensorflow", "tensorflow.data", "tensorflow.nn", "tensorflow.image"]

    def _files_around(self, path: str) -> tuple[Wheel, list[str]]:
        """Returns the wheel and the Python files of the package that has this path.

        Keras counts as a package of its own, wherever this release keeps it.
        """
        if not path.startswith((f"{KERAS}/", *BUILT_IN_FOLDERS)):
            return super()._files_around(path)
        if has_separate_keras(self._version) and path.startswith(f"{KERAS}/"):
            return super()._files_around(path)
        wheel, files = super()._files_around(BUILT_IN_FOLDERS[0])
        return wheel, [file for file in files if file.startswith(BUILT_IN_FOLDERS)]


def _modules_in(wheel: Wheel) -> dict[str, str]:
    """Returns the path of each module and package by its dotted name."""
    modules: dict[str, str] = {}
    for path in wheel.files:
        if not path.endswith((".py", ".so", ".pyd")):
            continue
        folder, _, name = path.rpartition("/")
        package = folder.replace("/", ".")
        stem = name.partition(".")[0]
        module = package if stem == "__init__" else f"{package}.{stem}".lstrip(".")
        if path.endswith(".py") or module not in modules:
            modules[module] = path
        while package and package not in modules:
            modules[package] = package.replace(".", "/") + "/"
            package, _, _ = package.rpartition(".")
    return modules
