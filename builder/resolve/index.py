"""Listing a package's releases on the user's index."""

import datetime
import html
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging import tags
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_sdist_filename, parse_wheel_filename

from builder.model.errors import NETWORK_HINT, Fault
from builder.model.versions import numbers
from builder.resolve.uv import Uv
from builder.system.url_variables import without_secrets

_LINUX = re.compile(r"manylinux.*_x86_64")


@dataclass(frozen=True)
class Upload:
    version: str
    date: datetime.date | None
    wheel_tags: frozenset[tags.Tag]
    """Empty for a source archive."""
    requires_python: str
    yanked: bool

    def is_wheel_for(self, python: str) -> bool:
        platforms = [tag.platform for tag in self.wheel_tags if tag.platform == "any" or _LINUX.fullmatch(tag.platform)]
        if not platforms:
            return False
        version = numbers(python)[:2]
        abi = "cp{}{}".format(*version) + ("m" if version < (3, 8) else "")
        usable = {*tags.cpython_tags(version, [abi], platforms), *tags.compatible_tags(version, None, platforms)}
        return self.allows(python) and not usable.isdisjoint(self.wheel_tags)

    def allows(self, python: str) -> bool:
        try:
            return SpecifierSet(self.requires_python).contains(python)
        except InvalidSpecifier:
            return True


class Index:
    def __init__(self, uv: Uv, cache: Path) -> None:
        self._uv = uv
        self._cache = cache
        self._uploads: dict[str, list[Upload]] = {}
        self._urls: list[str] = []
        self._asking_uv = threading.Lock()

    def uploads(self, package: str) -> list[Upload]:
        """The files of its final releases."""
        if package not in self._uploads:
            files = next(filter(None, (self._files(url, package) for url in self.urls())), [])
            self._uploads[package] = [upload for file in files if (upload := _upload(file))]
        return self._uploads[package]

    def versions(self, package: str, python: str) -> list[str]:
        """What installs on this Python without a compiler, oldest first."""
        by_version = defaultdict(list)
        for upload in self.uploads(package):
            if not upload.yanked:
                by_version[upload.version].append(upload)
        compiled = any(tag.platform != "any" for upload in self.uploads(package) for tag in upload.wheel_tags)
        usable = [
            version
            for version, uploads in by_version.items()
            if any(u.is_wheel_for(python) if u.wheel_tags else not compiled and u.allows(python) for u in uploads)
        ]
        return sorted(usable, key=numbers)

    def suitable_pythons(self, requirement: Requirement, pythons: Sequence[str]) -> list[str]:
        """Returns the Pythons that the requirement has a wheel for or, if it has no wheels, that it allows."""
        by_version = defaultdict(list)
        for upload in self.uploads(requirement.name):
            by_version[upload.version].append(upload)
        uploads = [upload for version in requirement.specifier.filter(by_version) for upload in by_version[version]]
        uploads.reverse()  # The newest files are the likeliest to fit.
        with_wheels = [python for python in pythons if any(upload.is_wheel_for(python) for upload in uploads)]
        return with_wheels or [python for python in pythons if any(upload.allows(python) for upload in uploads)]

    def date(self, package: str, version: str) -> datetime.date | None:
        return max((u.date for u in self.uploads(package) if u.version == version and u.date), default=None)

    def urls(self) -> list[str]:
        """uv knows the default and the user's own settings, so it is asked. Extra indexes come first, as in uv."""
        with self._asking_uv:
            if not self._urls:
                said = self._uv.run("pip", "compile", "--emit-index-url", "--no-header", "-", cache=self._cache)
                self._urls = re.findall(r"^--(?:extra-)?index-url (\S+)", said, re.MULTILINE)[::-1]
        return self._urls

    def _files(self, index: str, package: str) -> list[dict[str, Any]]:
        import requests  # Slow to import, and most commands list nothing.

        try:
            response = requests.get(
                f"{index.rstrip('/')}/{package}/",
                headers={"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.1"},
                verify=self._uv.variables.get("SSL_CERT_FILE", True),
                proxies={"https": proxy} if (proxy := self._uv.variables.get("HTTPS_PROXY")) else None,
                timeout=60,
            )
            if response.status_code == 404:
                return []
            response.raise_for_status()
            if "json" in response.headers.get("Content-Type", ""):
                return list(response.json()["files"])
        except requests.RequestException as error:
            reason = without_secrets(str(error))
            raise Fault(f"Cannot list the releases of {package}: {reason}", NETWORK_HINT) from None
        links = re.findall(r"<a\b([^>]*)>\s*([^<\s]+)\s*</a>", response.text)
        return [{"filename": html.unescape(name), "yanked": "data-yanked" in attributes} for attributes, name in links]


def _upload(file: dict[str, Any]) -> Upload | None:
    wheel_tags: frozenset[tags.Tag] = frozenset()
    try:
        if file["filename"].endswith(".whl"):
            _, version, _, wheel_tags = parse_wheel_filename(file["filename"])
        else:
            _, version = parse_sdist_filename(file["filename"])
    except ValueError:
        return None
    if version.is_prerelease:
        return None
    date = datetime.date.fromisoformat(file["upload-time"][:10]) if file.get("upload-time") else None
    return Upload(str(version), date, wheel_tags, file.get("requires-python") or "", bool(file.get("yanked")))
