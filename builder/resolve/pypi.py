"""Choosing Python packages through uv, and reading the pylock.toml in which it answers.

packaging.pylock is not used, since it refuses locks that list no files or hashes, and file names that do not match the
package's version, which this reader must accept or explain itself.
"""

import datetime
import json
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
import tomli
from packaging.requirements import Requirement

from builder.catalog.releases import dates_of_build_tools
from builder.index.uv import Uv
from builder.model.errors import Unbuildable
from builder.model.framework import axes_of
from builder.model.lock import File, Package
from builder.redaction import url_variables
from builder.resolve.distributions import choose_distributions

PLATFORM = "x86_64-manylinux_2_31"
_NO_SETUPTOOLS = "setuptools<0"
_NAME = re.compile(r"^[\w.-]+")


@dataclass(frozen=True, kw_only=True)
class Query:
    """The input of one run of `uv pip compile`."""

    python: str
    requirements: Sequence[str]
    overrides: Sequence[str] = ()
    """The requirements that are taken as they stand, whatever other packages declare."""
    constraints: Sequence[str] = ()
    preferences: Mapping[str, str] = field(default_factory=dict)
    """The versions to take wherever they fit."""
    as_of: datetime.date | None = None
    """Files that were uploaded after this day are ignored."""
    undated: Sequence[str] = ()
    """The packages that `as_of` does not limit."""
    dependencies: bool = True
    """Whether dependencies are followed. If not, only the requirements themselves are chosen."""
    excluded: Sequence[str] = ()
    """The packages that are never looked up, whichever package requires them."""
    cuda: bool = False
    """Whether the framework is to run on CUDA, which takes another package for some releases."""

    @property
    def by_address(self) -> list[Requirement]:
        """The requirements that name a repository or an archive."""
        requirements = [Requirement(line) for line in self.requirements if "@" in line]
        return [requirement for requirement in requirements if requirement.url]


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """What a release declares."""

    name: str
    version: str
    requires: tuple[str, ...]
    requires_python: str


@dataclass(frozen=True)
class Resolution:
    """The packages that uv chose for a query."""

    packages: tuple[Package, ...]
    as_of: str | None
    """The day after the newest upload, where the index gives dates."""
    days: Mapping[str, datetime.date]
    """The day on which each package's first file was uploaded, where the index tells."""

    @property
    def undated(self) -> list[str]:
        """The packages for which their index gives no date."""
        return [package.name for package in self.packages if not package.source and package.name not in self.days]

    @property
    def versions(self) -> dict[str, str]:
        """The version of each axis."""
        versions = {package.name: package.version for package in self.packages}
        return {axis: versions[name] for name, axis in axes_of(versions).items()}


class _File(msgspec.Struct, rename="kebab"):
    url: str | None = None
    hashes: dict[str, str] = msgspec.field(default_factory=dict)
    size: int = 0
    upload_time: datetime.datetime | None = None


class _Repository(msgspec.Struct, rename="kebab"):
    url: str
    commit_id: str
    subdirectory: str | None = None


class _Entry(msgspec.Struct):
    name: str
    version: str = "0"
    wheels: tuple[_File, ...] = ()
    sdist: _File | None = None
    archive: _File | None = None
    """The file that a requirement names by its address."""
    vcs: _Repository | None = None

    @property
    def files(self) -> list[_File]:
        """The files to lock. The source counts only where there is no wheel."""
        if self.wheels:
            return list(self.wheels)
        return [file for file in (self.sdist, self.archive) if file]

    @property
    def days(self) -> list[datetime.date]:
        return [file.upload_time.date() for file in self.files if file.upload_time]


class _Pylock(msgspec.Struct):
    packages: tuple[_Entry, ...] = ()


def resolve(
    query: Query,
    uv: Uv,
    *,
    cache: Path,
    metadata: Sequence[Metadata] = (),
    builder: Path | None = None,
    refresh: bool = False,
) -> Resolution:
    """Returns the packages that answer the query.

    uv believes the `metadata`, and builds any other source package with the Python `builder`. Without one, it raises
    BuildFailed for such a package. With `refresh`, it uses no page that it has cached.
    """
    url_variables.values_for(query.requirements)  # This refuses a variable that is not set.
    query = _with_distributions(query)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output = folder / "pylock.toml"
        # uv prefers the versions that it finds in its output file.
        output.write_text(_pylock_text(query.preferences), encoding="utf-8")
        arguments = _arguments(query, folder)
        arguments += ["--output-file", output]
        if builder and query.as_of:
            later = dates_of_build_tools(query.as_of).items()
            arguments += [f"--exclude-newer-package={tool}={day}" for tool, day in later if tool not in query.undated]
        if not builder:
            # The build would fail anyway, and this saves fetching its tools.
            arguments += ["--build-constraints", _write_lines(folder / "tools.txt", [_NO_SETUPTOOLS])]
            arguments += ["--python", sys.executable]
        settings = _uv_toml_lines(metadata)
        uv.run(
            "pip",
            "compile",
            *arguments,
            cache=cache,
            python=builder,
            may_build=True,
            settings=settings,
            refresh=refresh,
        )
        answer = output.read_text(encoding="utf-8")
    return parse_pylock(answer, _urls_with_variables(query.requirements))


def _with_distributions(query: Query) -> Query:
    """Returns the query with the index's name for each axis, and without the packages that would overwrite those."""
    requirements = [Requirement(line) for line in query.requirements]
    chosen, left_out = choose_distributions(requirements, query.preferences, cuda=query.cuda)

    def renamed(lines: Sequence[str]) -> list[str]:
        return [_NAME.sub(lambda name: chosen.get(name[0], name[0]), line) for line in lines]

    return replace(
        query,
        requirements=renamed(query.requirements),
        overrides=renamed(query.overrides),
        undated=renamed(query.undated),
        preferences={chosen.get(axis, axis): version for axis, version in query.preferences.items()},
        excluded=[*query.excluded, *left_out],
    )


def _arguments(query: Query, folder: Path) -> list[str | Path]:
    """Returns the query as arguments of `uv pip compile`, and writes the files that they name into the folder."""
    arguments: list[str | Path] = [_write_lines(folder / "requirements.in", query.requirements)]
    arguments += ["--python-version", query.python, "--python-platform", PLATFORM]
    arguments += ["--overrides", _write_lines(folder / "overrides.txt", query.overrides)]
    arguments += ["--constraints", _write_lines(folder / "constraints.txt", query.constraints)]
    arguments += ["--excludes", _write_lines(folder / "excluded.txt", query.excluded)]
    if query.as_of:
        arguments.append(f"--exclude-newer={query.as_of}T23:59:59Z")
        arguments += [f"--exclude-newer-package={package}=false" for package in query.undated]
    if not query.dependencies:
        arguments.append("--no-deps")
    return arguments


def _pylock_text(versions: Mapping[str, str]) -> str:
    """Returns a pylock.toml that holds these versions and no files."""
    lines = ['lock-version = "1.0"', 'created-by = "envbuild"']
    for name, version in versions.items():
        lines += ["[[packages]]", f'name = "{name}"', f'version = "{version}"']
    if not versions:
        lines.append("packages = []")
    return "\n".join(lines) + "\n"


def _uv_toml_lines(metadata: Sequence[Metadata]) -> list[str]:
    """Returns the lines of a uv.toml. TOML writes texts, and lists of them, as JSON does."""
    lines = []
    for release in metadata:
        fields = {"name": release.name, "version": release.version, "requires-dist": release.requires}
        if release.requires_python:
            fields["requires-python"] = release.requires_python
        lines.append("[[dependency-metadata]]")
        lines += [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
    return lines


def _write_lines(path: Path, lines: Sequence[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _urls_with_variables(requirements: Sequence[str]) -> dict[str, str]:
    """Returns, by package, the addresses that hold a variable such as ${TOKEN}."""
    with_variables = [Requirement(line) for line in requirements if url_variables.VARIABLE.search(line)]
    return {requirement.name: requirement.url for requirement in with_variables if requirement.url}


def parse_pylock(text: str, written_urls: Mapping[str, str]) -> Resolution:
    """Reads uv's answer.

    uv fills in the variables of an address, and their values must stay out of the lock. `written_urls` therefore
    gives each package's address as the user wrote it, where it holds a variable.
    """
    entries = msgspec.convert(tomli.loads(text), _Pylock).packages
    packages = [_package(entry, written_urls.get(entry.name)) for entry in entries]
    days = {entry.name: min(entry.days) for entry in entries if entry.days}
    return Resolution(tuple(packages), _day_after_newest_upload(entries), days)


def _day_after_newest_upload(entries: tuple[_Entry, ...]) -> str | None:
    days = []
    for entry in entries:
        days += entry.days
    if not days:
        return None
    return str(max(days) + datetime.timedelta(days=1))


def _package(entry: _Entry, written_url: str | None) -> Package:
    if entry.vcs:
        return Package(entry.name, entry.version, (), _git_source(entry.vcs, written_url))
    source = None
    if entry.archive and entry.archive.url:
        source = written_url or _without_secrets(entry.archive.url)
    return Package(entry.name, entry.version, _hashed_files(entry), source)


def _without_secrets(url: str) -> str:
    """Returns an address from uv's output with a variable for each secret.

    It is for an address that no requirement gives: one from a constraint, or one that another package declares.
    """
    return url_variables.hidden(url_variables.restored(url))


def _hashed_files(entry: _Entry) -> tuple[File, ...]:
    refusal = Unbuildable(
        f"{entry.name} {entry.version} has no SHA-256 to lock it by.", "Take it from an index or from git."
    )
    if not entry.files:
        raise refusal
    files = []
    for file in entry.files:
        if file.url is None or "sha256" not in file.hashes:
            raise refusal
        files.append(File(_file_name(file.url), file.hashes["sha256"], file.size))
    return tuple(files)


def _file_name(url: str) -> str:
    without_query, _, _ = url.partition("?")
    _, _, last_part = without_query.rpartition("/")
    return unquote(last_part)


def _git_source(repository: _Repository, written_url: str | None) -> str:
    # A variable that holds the whole address cannot be given a commit, so uv's own address is kept then.
    if written_url and "://" in written_url:
        url = _bare_repository(written_url)
    elif written_url:
        url = url_variables.hidden(repository.url)
    else:
        url = _without_secrets(repository.url)
    source = f"git+{url}@{repository.commit_id}"
    if repository.subdirectory is not None:
        source += f"#subdirectory={repository.subdirectory}"
    return source


def _bare_repository(git_url: str) -> str:
    """Returns the address without pip's additions: the `git+`, the revision and the fragment."""
    address = urlsplit(git_url.removeprefix("git+"))
    path, _, _ = address.path.partition("@")
    return f"{address.scheme}://{address.netloc}{path}"
