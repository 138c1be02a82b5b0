"""Listing a package's releases on the user's index."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from packaging import tags
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from builder.index.uv import Uv
from builder.model.errors import Fault
from builder.model.versions import numbers, version_key

if TYPE_CHECKING:  # They are slow to import, and most commands list nothing.
    from builder.index.pages import ListedFile
    from builder.index.session import IndexSession

USABLE_PLATFORM = re.compile(r"any|manylinux.*_x86_64")
_FIRST_PYTHON_WITH_PLAIN_ABI = (3, 8)
"""The ABI tags of earlier Pythons end in `m`, as cp37m does."""


@dataclass(frozen=True)
class Upload:
    """One file of a release."""

    version: str
    date: datetime.date | None
    wheel_tags: frozenset[tags.Tag]
    """Empty for a source archive."""
    requires_python: str
    yanked: bool
    url: str = field(repr=False)
    """The address, which may hold the index's password. Empty if the index gives none that can be used."""
    sha256: str | None
    size: int
    """The size in bytes, or 0 if the index does not tell."""

    @property
    def is_source(self) -> bool:
        return not self.wheel_tags

    @property
    def is_compiled(self) -> bool:
        return any(tag.platform != "any" for tag in self.wheel_tags)

    def is_wheel_for(self, python: str) -> bool:
        """Tells whether it is a wheel that installs on this Python, on Linux x86-64."""
        platforms = frozenset(tag.platform for tag in self.wheel_tags if USABLE_PLATFORM.fullmatch(tag.platform))
        if not platforms or not self.allows(python):
            return False
        return not self.wheel_tags.isdisjoint(_tags_of(python, platforms))

    def allows(self, python: str) -> bool:
        """Tells whether its `requires-python` holds this version. One that cannot be read allows every version."""
        try:
            return SpecifierSet(self.requires_python).contains(python)
        except InvalidSpecifier:
            return True


class Index:
    """The releases on all the user's indexes. Each package is listed once, and kept in memory."""

    def __init__(self, uv: Uv) -> None:
        self.variables = uv.variables
        """The user's settings for downloads."""
        self._indexes = uv.indexes
        self._files: dict[str, list[ListedFile]] = {}
        self._uploads: dict[str, list[Upload]] = {}

    def uploads(self, package: str) -> list[Upload]:
        """Returns the files of a package's final releases."""
        if package not in self._uploads:
            self._uploads[package] = _read_uploads(self._listed_files(package))
        return self._uploads[package]

    def versions(self, package: str, python: str, *, wheels_only: bool = False) -> list[str]:
        """Returns the versions that install on this Python without a compiler, the oldest first."""
        uploads = self.uploads(package)
        source_needs_a_compiler = any(upload.is_compiled for upload in uploads)

        def installs(upload: Upload) -> bool:
            if upload.yanked:
                return False
            if upload.is_source:
                return not (source_needs_a_compiler or wheels_only) and upload.allows(python)
            return upload.is_wheel_for(python)

        usable = [version for version, files in by_version(uploads).items() if any(map(installs, files))]
        return sorted(usable, key=version_key)

    def suitable_pythons(self, requirement: Requirement, pythons: Sequence[str]) -> list[str]:
        """Returns the Pythons that the requirement has a wheel for or, if it has no wheels, that it allows."""
        uploads = self._uploads_for(requirement)
        uploads.reverse()  # The newest files are the likeliest to fit.
        with_wheels = [python for python in pythons if any(upload.is_wheel_for(python) for upload in uploads)]
        if with_wheels:
            return with_wheels
        return [python for python in pythons if any(upload.allows(python) for upload in uploads)]

    def is_source_only(self, requirement: Requirement) -> bool:
        """Tells whether the index has releases that meet the requirement, and no wheel of any of them."""
        uploads = self._uploads_for(requirement)
        return bool(uploads) and all(upload.is_source for upload in uploads)

    def date(self, package: str, version: str) -> datetime.date | None:
        """Returns the day on which a release's last file was uploaded, if the index tells."""
        dates = [upload.date for upload in self.uploads(package) if upload.version == version and upload.date]
        return max(dates, default=None)

    def dates(self, package: str) -> dict[str, datetime.date]:
        """Returns the day on which each release first appeared, as far as the index tells."""
        first: dict[str, datetime.date] = {}
        for upload in self.uploads(package):
            if upload.date:
                first[upload.version] = min(upload.date, first.get(upload.version, upload.date))
        return first

    def _uploads_for(self, requirement: Requirement) -> list[Upload]:
        """Leaves most wheels of other versions unread, since a freeze's packages list a hundred thousand files."""

        @cache
        def may_fit(version: str) -> bool:
            with suppress(InvalidVersion):
                return requirement.specifier.contains(Version(version))
            return False

        def is_worth_reading(name: str) -> bool:
            return not name.endswith(".whl") or may_fit(name.partition("-")[2].partition("-")[0])

        files = [file for file in self._listed_files(requirement.name) if is_worth_reading(file.filename)]
        return [upload for upload in _read_uploads(files) if may_fit(upload.version)]

    @cached_property
    def _session(self) -> "IndexSession":
        from builder.index.session import IndexSession

        return IndexSession(self.variables)

    def _listed_files(self, package: str) -> list["ListedFile"]:
        if package not in self._files:
            self._files[package] = self._ask_the_indexes(package)
        return self._files[package]

    def _ask_the_indexes(self, package: str) -> list["ListedFile"]:
        """Returns the package's files on all the indexes if they are merged, or else on the first that has any."""
        from builder.index.pages import listed_files

        by_name: dict[str, ListedFile] = {}
        for url in self._indexes.urls():
            try:
                files = listed_files(self._session, url, package)
            except Fault:
                if url == self._indexes.default or not self._indexes.are_merged:
                    raise
                continue
            if files and not self._indexes.are_merged:
                return files
            for file in files:
                by_name.setdefault(file.filename, file)
        return list(by_name.values())


def by_version(uploads: Iterable[Upload]) -> dict[str, list[Upload]]:
    releases = defaultdict(list)
    for upload in uploads:
        releases[upload.version].append(upload)
    return dict(releases)


def _read_uploads(files: Iterable["ListedFile"]) -> list[Upload]:
    return list(filter(None, map(_read_upload, files)))


def _read_upload(file: "ListedFile") -> Upload | None:
    """Converts a listed file to an Upload.

    Returns None for a pre-release, and for a file that is not named like a wheel or a source archive.
    """
    wheel_tags: frozenset[tags.Tag] = frozenset()
    try:
        if file.filename.endswith(".whl"):
            _, version, _, wheel_tags = parse_wheel_filename(file.filename)
        else:
            _, version = parse_sdist_filename(file.filename)
    except ValueError:
        return None
    if version.is_prerelease:
        return None
    date = None
    with suppress(ValueError):
        date = datetime.date.fromisoformat((file.upload_time or "")[: len("2020-01-01")])
    return Upload(
        version=str(version),
        date=date,
        wheel_tags=wheel_tags,
        requires_python=file.requires_python or "",
        yanked=bool(file.yanked),
        url=file.url,
        sha256=file.hashes.get("sha256") if isinstance(file.hashes, dict) else None,
        size=file.size if isinstance(file.size, int) else 0,
    )


@cache
def _tags_of(python: str, platforms: frozenset[str]) -> set[tags.Tag]:
    """Returns the tags of the wheels that this CPython installs on these platforms."""
    major, minor = numbers(python)[:2]
    abi = f"cp{major}{minor}"
    if (major, minor) < _FIRST_PYTHON_WITH_PLAIN_ABI:
        abi += "m"
    compiled = tags.cpython_tags((major, minor), [abi], platforms)
    pure = tags.compatible_tags((major, minor), None, platforms)
    return {*compiled, *pure}
