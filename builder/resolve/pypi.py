"""Choosing Python packages, through uv."""

import datetime
import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement

from builder.resolve.pylock import Resolution, parse_pylock, pylock_text
from builder.resolve.uv import Uv
from builder.system import url_variables

PLATFORM = "x86_64-manylinux_2_31"
_NO_SETUPTOOLS = "setuptools<0"


@dataclass(frozen=True, kw_only=True)
class Query:
    python: str
    requirements: Sequence[str]
    overrides: Sequence[str] = ()
    """These are taken as they stand, whatever other packages declare."""
    constraints: Sequence[str] = ()
    preferences: Mapping[str, str] = field(default_factory=dict)
    """These versions are taken wherever they fit."""
    as_of: datetime.date | None = None
    """Files that were uploaded after this day are ignored."""
    undated: Sequence[str] = ()
    """The date does not limit these packages."""
    dependencies: bool = True
    """Without it, only the requirements themselves are chosen."""
    excluded: Sequence[str] = ()
    """These packages are never looked up, whichever package requires them."""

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


def resolve(
    query: Query, uv: Uv, *, cache: Path, metadata: Sequence[Metadata] = (), builder: Path | None = None
) -> Resolution:
    """Returns the packages that answer the query.

    uv believes the `metadata`, and builds any other source package with the Python `builder`. Without one, it raises
    BuildFailed for such a package.
    """
    url_variables.values_for(query.requirements)  # This refuses a variable that is not set.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output = folder / "pylock.toml"
        # uv prefers the versions that it finds in its output file.
        output.write_text(pylock_text(query.preferences), encoding="utf-8")
        arguments = _arguments(query, folder)
        arguments += ["--output-file", output]
        if metadata:
            arguments += ["--config-file", _write_lines(folder / "uv.toml", _as_settings(metadata))]
        if not builder:
            # The build would fail anyway, and this saves fetching its tools.
            arguments += ["--build-constraints", _write_lines(folder / "tools.txt", [_NO_SETUPTOOLS])]
            arguments += ["--python", sys.executable]
        uv.run("pip", "compile", *arguments, cache=cache, python=builder, may_build=True)
        answer = output.read_text(encoding="utf-8")
    return parse_pylock(answer, _urls_with_variables(query.requirements))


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


def _as_settings(metadata: Sequence[Metadata]) -> list[str]:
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
