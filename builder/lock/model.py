"""The lock, and its file. docs/formats.md describes the format."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from builder.environment import Environment
from builder.errors import InputError
from builder.files import fingerprint, read_text

FORMAT = 1
LOCK_NAME = "envbuild.lock"

# A lock's words reach requirements files, paths and a Dockerfile, so each must be one plain word.
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+!-]*")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_SOURCE = re.compile(r"(git\+)?(https?|ssh|file)://\S+|(git\+)?\$\{\w+\}\S*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
IMAGE_REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]*")
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class File:
    name: str
    sha256: str
    size: int = 0


@dataclass(frozen=True)
class Package:
    """A Python distribution."""

    name: str
    version: str
    files: tuple[File, ...]
    source: str | None = None
    """The git commit or archive that the user named, for a package that is on no index."""

    @property
    def size(self) -> int:
        return max((file.size for file in self.files), default=0)

    @property
    def from_source(self) -> bool:
        return not any(file.name.endswith(".whl") for file in self.files)

    @property
    def pin(self) -> str:
        return f"{self.name} @ {self.source}" if self.source else f"{self.name}=={self.version}"

    @property
    def requirement(self) -> str:
        return " \\\n    ".join([self.pin, *(f"--hash=sha256:{file.sha256}" for file in self.files)])


@dataclass(frozen=True)
class CondaPackage:
    name: str
    version: str
    build: str
    subdir: str
    file: File


@dataclass(frozen=True)
class Prefix:
    """What is installed into one folder of its own: the interpreter, the CUDA toolkit or cuDNN."""

    version: str
    conda: tuple[CondaPackage, ...] = ()
    wheels: tuple[Package, ...] = ()

    @property
    def size(self) -> int:
        return sum(package.file.size for package in self.conda) + sum(wheel.size for wheel in self.wheels)


@dataclass(frozen=True)
class Target:
    """The GPU that a lock was made for."""

    name: str
    capability: int | None
    driver: str | None = None


@dataclass(frozen=True)
class Lock:
    python: Prefix
    packages: tuple[Package, ...]
    as_of: str | None = None
    """The day after its newest file was uploaded. Build tools for source packages resolve as of then."""
    cuda: Prefix | None = None
    cudnn: Prefix | None = None
    target: Target | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    system: tuple[str, ...] = ()
    """Debian packages that an image needs."""
    base_image: str | None = None
    base_digest: str | None = None
    requested: tuple[str, ...] = ()
    """The project's requirements when it was locked, to tell when the lock is out of date."""

    @property
    def environment(self) -> Environment:
        return Environment(
            python=self.python.version,
            packages={package.name: package.version for package in self.packages},
            cuda=self.cuda.version if self.cuda else None,
            cudnn=self.cudnn.version if self.cudnn else None,
            variables=dict(self.variables),
        )

    @property
    def core(self) -> Package:
        name = self.environment.core
        return next(package for package in self.packages if package.name == name)

    @property
    def cuda_wheels(self) -> list[Package]:
        return [wheel for prefix in (self.cuda, self.cudnn) if prefix for wheel in prefix.wheels]

    @property
    def sources(self) -> list[str]:
        """The addresses of the packages that come from no index."""
        return [package.source for package in self.packages if package.source]

    @property
    def id(self) -> str:
        return fingerprint(asdict(self))

    def environment_json(self) -> dict[str, Any]:
        described = asdict(self.environment)
        described["packages"] |= {wheel.name: wheel.version for wheel in self.cuda_wheels}
        return described

    def dumps(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"


def requirements_text(packages: tuple[Package, ...] | list[Package]) -> str:
    return "".join(f"{package.requirement}\n" for package in packages)


def read_lock(path: Path) -> Lock:
    return parse_lock(read_text(path), str(path))


def parse_lock(text: str, origin: str) -> Lock:
    try:
        document = json.loads(text)
        if document["format"] > FORMAT:
            raise InputError(
                f"{origin} has lock format {document['format']}, and this envbuild reads up to {FORMAT}.",
                "Upgrade envbuild.",
            )
        lock = _lock(document)
        lock.environment.tensorflow  # noqa: B018 - raises for a lock with no TensorFlow
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        hint = "Restore it from version control, or move it away and run `envbuild render --save`."
        raise InputError(f"{origin} is not a valid envbuild lock: {cause}.", hint) from None
    return lock


def _lock(row: Any) -> Lock:
    target = row["target"]
    return Lock(
        python=_prefix(row["python"]),
        packages=tuple(map(_package, row["packages"])),
        as_of=row["as_of"] and _checked(row["as_of"], _DATE),
        cuda=row["cuda"] and _prefix(row["cuda"]),
        cudnn=row["cudnn"] and _prefix(row["cudnn"]),
        target=target and Target(target["name"], target["capability"] and int(target["capability"]), target["driver"]),
        variables={_checked(name, VARIABLE_NAME): _one_line(value) for name, value in row["variables"].items()},
        system=tuple(map(_checked, row["system"])),
        base_image=row["base_image"] and _checked(row["base_image"], IMAGE_REFERENCE),
        base_digest=row["base_digest"] and _checked(row["base_digest"], IMAGE_REFERENCE),
        requested=tuple(row["requested"]),
    )


def conda_package(row: Any) -> CondaPackage:
    name, version, build, subdir = (_checked(row[key]) for key in ("name", "version", "build", "subdir"))
    return CondaPackage(name, version, build, subdir, _file(row["file"]))


def _prefix(row: Any) -> Prefix:
    return Prefix(
        _checked(row["version"]), tuple(map(conda_package, row["conda"])), tuple(map(_package, row["wheels"]))
    )


def _package(row: Any) -> Package:
    source = row["source"] and _checked(row["source"], _SOURCE)
    return Package(_checked(row["name"]), _checked(row["version"]), tuple(map(_file, row["files"])), source)


def _file(row: Any) -> File:
    return File(_checked(row["name"]), _checked(row["sha256"], _SHA256), int(row["size"]))


def _checked(word: str, pattern: re.Pattern[str] = _WORD) -> str:
    if not pattern.fullmatch(word):
        raise ValueError(f"{word!r} is not allowed there")
    return word


def _one_line(value: str) -> str:
    if not value.isprintable():
        raise ValueError(f"{value!r} holds a control character")
    return value
