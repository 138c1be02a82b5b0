"""The wheels of a package's releases, read on the index without downloading them whole."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from packaging.metadata import parse_email

from builder.index.releases import USABLE_PLATFORM, Index, Upload
from builder.model.fingerprint import fingerprint
from builder.model.versions import version_key
from builder.redaction.text import without_credentials
from builder.system.files import remove_tree
from builder.upstream.ranges import Downloader, RangeFile, Unreadable
from builder.upstream.release_file import ReleaseFile

LARGEST_FILE = 4 * 2**20
"""A file of more bytes than this is generated data, and is read as if it were empty."""
_ROOM_FOR_A_HEADER = 1024
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_LIBRARY_FOLDER = re.compile(r"^[^/]+\.data/(purelib|platlib)/")
_CHANGELOG_LABEL = re.compile(r"change|release ?notes|what'?s ?new|history|news", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"https?://[\w.~:/?#=&%+-]+", re.ASCII)
_MALFORMED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
"""What zipfile raises for a damaged archive. RuntimeError is for one that is encrypted or oddly compressed."""


KnownFiles = dict[tuple[str, int, int], ReleaseFile]
"""The files that have been read, by path, checksum and size. Most files are the same in the next release."""


class Wheel:
    def __init__(self, url: str, folder: Path, downloader: Downloader, known: KnownFiles) -> None:
        self._folder = folder
        self._downloader = downloader
        self._known = known
        with self._reading():
            self._file = RangeFile(url, folder, downloader)
            self._archive = zipfile.ZipFile(self._file)
        self._members = {_LIBRARY_FOLDER.sub("", member.filename): member for member in self._archive.infolist()}
        self.files = self._members.keys()
        """The paths that the files have once they are installed."""

    def source(self, file: str) -> ReleaseFile:
        self._downloader.check_the_time()
        if self._identity(file) not in self._known:
            self._known[self._identity(file)] = ReleaseFile(file, self._text(file))
        return self._known[self._identity(file)]

    def download_size(self, files: Iterable[str]) -> int:
        return sum(self._members[file].compress_size for file in files)

    def fetch(self, files: Iterable[str]) -> None:
        """Downloads many files at once, which takes far fewer requests than reading them one by one."""
        spans = []
        for file in files:
            if self._identity(file) not in self._known:
                start = self._members[file].header_offset
                spans.append(range(start, start + _ROOM_FOR_A_HEADER + self._members[file].compress_size))
        with self._reading():
            self._file.fetch(spans)

    def changelog(self) -> str | None:
        """Returns the address that the metadata gives for the project's list of changes."""
        for file in filter(_METADATA.fullmatch, self.files):
            metadata, _ = parse_email(self._text(file))
            for label, address in metadata.get("project_urls", {}).items():
                if _CHANGELOG_LABEL.search(label) and _WEB_ADDRESS.fullmatch(address):
                    return address
        return None

    def _text(self, file: str) -> str:
        member = self._members[file]
        if max(member.file_size, member.compress_size) > LARGEST_FILE:
            return ""
        with self._reading(), self._archive.open(member) as opened:
            return opened.read(LARGEST_FILE).decode("utf-8-sig", errors="replace")

    def _identity(self, file: str) -> tuple[str, int, int]:
        member = self._members[file]
        return file, member.CRC, member.file_size

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turns a malformed wheel's errors into Unreadable, and drops its cached blocks, which may be the cause."""
        try:
            yield
        except _MALFORMED as error:
            remove_tree(self._folder)
            raise Unreadable(f"The wheel is malformed: {error}") from None


class RemoteWheels:
    """The wheels of all releases on the user's index. Each is opened when it is first needed."""

    def __init__(self, index: Index, folder: Path, downloader: Downloader) -> None:
        """`folder` keeps what has been downloaded, under each wheel's hash."""
        self._index = index
        self._folder = folder
        self.downloader = downloader
        self._known_files: KnownFiles = {}
        self._opened: dict[tuple[str, str], Wheel] = {}

    def releases(self, package: str) -> dict[str, datetime.date | None]:
        """Returns each release that was not withdrawn, the oldest first, with its date if the index tells."""
        dates = self._index.dates(package)
        versions = {upload.version for upload in self._index.uploads(package) if not upload.yanked}
        return {version: dates.get(version) for version in sorted(versions, key=version_key)}

    def wheel(self, package: str, version: str) -> Wheel:
        if (package, version) not in self._opened:
            upload = self._best_upload(package, version)
            name = fingerprint(upload.sha256 or without_credentials(upload.url))
            self._opened[package, version] = Wheel(upload.url, self._folder / name, self.downloader, self._known_files)
        return self._opened[package, version]

    def _best_upload(self, package: str, version: str) -> Upload:
        """Returns a wheel of the release, one for Linux if possible. The others' Python files are nearly the same."""
        uploads = [upload for upload in self._index.uploads(package) if upload.version == version]
        wheels = [upload for upload in uploads if upload.url and not upload.is_source]
        if not wheels:
            raise Unreadable(f"{package} {version} has no wheel.")
        for wheel in wheels:
            if any(USABLE_PLATFORM.fullmatch(tag.platform) for tag in wheel.wheel_tags):
                return wheel
        return wheels[0]
