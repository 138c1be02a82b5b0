"""Choosing Python packages, through uv."""

import datetime
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomli
from packaging.requirements import Requirement

from builder.model.errors import Unbuildable
from builder.model.lock import File, Package
from builder.model.redaction import without_credentials
from builder.resolve.uv import Uv
from builder.system import url_variables

PLATFORM = "x86_64-manylinux_2_31"


@dataclass(frozen=True, kw_only=True)
class Query:
    python: str
    requirements: Sequence[str]
    overrides: Sequence[str] = ()
    """Taken as they stand, whatever other packages declare."""
    constraints: Sequence[str] = ()
    preferences: Mapping[str, str] = field(default_factory=dict)
    as_of: datetime.date | None = None
    undated: Sequence[str] = ()
    """Packages that the date does not limit."""
    dependencies: bool = True
    excluded: Sequence[str] = ()
    """Packages that are never looked up, whichever package requires them."""


@dataclass(frozen=True)
class Resolution:
    packages: tuple[Package, ...]
    as_of: str | None
    """The day after the newest upload, where the index gives dates."""


def resolve(query: Query, uv: Uv, *, cache: Path, interpreter: Path | None = None) -> Resolution:
    """`interpreter` reads the metadata of source packages."""
    url_variables.values_for(query.requirements)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def listing(file: str, lines: Sequence[str]) -> Path:
            (folder / file).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            return folder / file

        # uv prefers the versions that it finds in its output file.
        preferred = [f'[[packages]]\nname = "{n}"\nversion = "{v}"' for n, v in query.preferences.items()]
        output = listing(
            "pylock.toml", ['lock-version = "1.0"', 'created-by = "envbuild"', *(preferred or ["packages = []"])]
        )
        options: list[str | Path] = ["--python-version", query.python, "--python-platform", PLATFORM]
        options += ["--python", interpreter or sys.executable, "--output-file", output]
        options += ["--overrides", listing("overrides.txt", query.overrides)]
        options += ["--constraints", listing("constraints.txt", query.constraints)]
        options += ["--excludes", listing("excluded.txt", query.excluded)]
        if query.as_of:
            options += [f"--exclude-newer={query.as_of}T23:59:59Z"]
            options += [f"--exclude-newer-package={package}=false" for package in query.undated]
        if not query.dependencies:
            options += ["--no-deps"]
        uv.run("pip", "compile", listing("requirements.in", query.requirements), *options, cache=cache)
        rows = tomli.loads(output.read_text(encoding="utf-8")).get("packages", [])
    uploads = [file["upload-time"].date() for row in rows for file in _files(row) if "upload-time" in file]
    as_of = str(max(uploads) + datetime.timedelta(days=1)) if uploads else None
    with_variables = [Requirement(line) for line in query.requirements if url_variables.VARIABLE.search(line)]
    written = {requirement.name: requirement.url for requirement in with_variables}
    return Resolution(tuple(_package(row, written.get(row["name"])) for row in rows), as_of)


def _files(row: dict[str, Any]) -> list[dict[str, Any]]:
    return list(row.get("wheels") or [row[kind] for kind in ("sdist", "archive") if kind in row])


def _package(row: dict[str, Any], written_url: str | None) -> Package:
    """`written_url` is the address as the user wrote it, where it holds a variable that uv has filled in."""
    name, version = row["name"], row.get("version", "0")
    if "vcs" in row:
        vcs = row["vcs"]
        # A variable that holds the whole address cannot be given a commit, so uv's own address is taken then.
        url = _repository_of(written_url) if written_url and "://" in written_url else vcs["url"]
        if not url.startswith("ssh:"):
            url = without_credentials(url)
        folder = f"#subdirectory={vcs['subdirectory']}" if "subdirectory" in vcs else ""
        return Package(name, version, (), f"git+{url}@{vcs['commit-id']}{folder}")
    files = _files(row)
    if not files or not all("url" in file and "sha256" in file.get("hashes", {}) for file in files):
        raise Unbuildable(f"{name} {version} has no SHA-256 to lock it by.", "Take it from an index or from git.")
    locked = tuple(
        File(unquote(file["url"].split("?")[0].rpartition("/")[2]), file["hashes"]["sha256"], file.get("size", 0))
        for file in files
    )
    if "archive" not in row:
        return Package(name, version, locked)
    return Package(name, version, locked, without_credentials(written_url or row["archive"]["url"]))


def _repository_of(git_url: str) -> str:
    """Returns the address without pip's additions: the `git+`, the revision and the fragment."""
    address = urlsplit(git_url.removeprefix("git+"))
    return f"{address.scheme}://{address.netloc}{address.path.partition('@')[0]}"
