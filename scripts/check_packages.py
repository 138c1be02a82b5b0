"""Checks that the packages in envs/packages.yaml hold the import names that the table gives them.

A row is right when a release of the package itself holds the name. Dependencies never count, so a metapackage passes
only if one of its earlier releases held the code. Without arguments, every package in the table is looked up.
"""

import argparse
import io
import re
import sys
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping

import requests
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version
from pypi_simple import DistributionPackage, NoSuchProjectError, PyPISimple, UnsupportedContentTypeError
from remotezip import RemoteZip, RemoteZipError

from builder.catalog.packages import PackageTable, package_table
from builder.index.indexes import Indexes
from builder.index.releases import USABLE_PLATFORM
from builder.index.session import TIMEOUT_SECONDS
from builder.index.settings.variables import download_variables
from builder.redaction.text import without_credentials

# A wrong row matches no release, so these limit how far back the search goes.
MOST_WHEELS = 12
MOST_SOURCE_ARCHIVES = 2

WHEEL_LIBRARY_FOLDER = re.compile(r"^[^/]+\.data/(purelib|platlib)/")
SOURCE_FOLDER = re.compile(r"^[^/]+/(src/)?")
READ_ERRORS = (OSError, EOFError, RemoteZipError, UnsupportedContentTypeError, tarfile.TarError, zipfile.BadZipFile)


class CannotCheck(Exception):
    """The index offers nothing to compare a package's rows with."""


def claimed_imports(table: PackageTable) -> dict[str, list[str]]:
    """Returns the import names that the table expects of each package, alternatives included."""
    claims: dict[str, list[str]] = defaultdict(list)
    for name, package in table.imports.items():
        claims[package].append(name)
    for package in table.same_name:
        claims[package].append(package.replace("-", "_"))
    for package, alternatives in table.alternatives.items():
        for alternative in alternatives:
            claims[alternative].extend(claims[package])
    return dict(claims)


def importable_names(paths: Iterable[str]) -> set[str]:
    """Returns the dotted name of each module among these installed files, and of each package above one."""
    names = set()
    for path in paths:
        if not path.endswith((".py", ".so")):
            continue
        *folders, filename = path.split("/")
        parts = [*folders, filename.partition(".")[0]]
        if not all(part.isidentifier() for part in parts):
            continue
        for length in range(1, len(parts) + 1):
            names.add(".".join(parts[:length]))
    return names


def names_in_wheel(url: str, session: requests.Session) -> set[str]:
    """Returns the names that a wheel provides. Only its list of files is downloaded."""
    with RemoteZip(url, session=session, timeout=TIMEOUT_SECONDS, support_suffix_range=False) as wheel:
        paths = wheel.namelist()
    return importable_names(WHEEL_LIBRARY_FOLDER.sub("", path) for path in paths)


def names_in_source_archive(url: str, session: requests.Session) -> set[str]:
    """Returns the names that a source archive provides, without running any of its code.

    A build can rename folders, so the top-level names that setuptools recorded count too.
    """
    response = session.get(url, timeout=TIMEOUT_SECONDS)
    response.raise_for_status()
    paths = []
    recorded = set()
    with tarfile.open(fileobj=io.BytesIO(response.content)) as archive:
        for member in archive:
            paths.append(SOURCE_FOLDER.sub("", member.name))
            if member.name.endswith(".egg-info/top_level.txt"):
                record = archive.extractfile(member)
                if record:
                    recorded.update(record.read().decode().split())
    return importable_names(paths) | recorded


def is_usable_wheel(filename: str) -> bool:
    """Tells whether this is the name of a pure wheel or of one for Linux on x86-64."""
    try:
        _, _, _, tags = parse_wheel_filename(filename)
    except ValueError:
        return False
    return any(USABLE_PLATFORM.fullmatch(tag.platform) for tag in tags)


def newest_first(files: Iterable[DistributionPackage]) -> list[tuple[Version, DistributionPackage]]:
    """Returns the files of final releases, or those of pre-releases for a package that has no others."""
    finals = []
    prereleases = []
    for file in files:
        if file.is_yanked:
            continue
        try:
            version = Version(file.version or "")
        except ValueError:
            continue
        if version.is_prerelease:
            prereleases.append((version, file))
        else:
            finals.append((version, file))
    return sorted(finals or prereleases, key=lambda pair: pair[0], reverse=True)


def files_to_read(files: Iterable[DistributionPackage]) -> list[DistributionPackage]:
    """Chooses the newest wheel of each minor series, then source archives of the series that have no wheel."""
    wheels: dict[tuple[int, int], DistributionPackage] = {}
    archives: dict[tuple[int, int], DistributionPackage] = {}
    for version, file in newest_first(files):
        series = (version.major, version.minor)
        if is_usable_wheel(file.filename):
            wheels.setdefault(series, file)
        elif file.filename.endswith((".tar.gz", ".tar.bz2")):
            archives.setdefault(series, file)
    without_wheel = [file for series, file in archives.items() if series not in wheels]
    return list(wheels.values())[:MOST_WHEELS] + without_wheel[:MOST_SOURCE_ARCHIVES]


def listed_files(package: str, index_urls: list[str], session: requests.Session) -> list[DistributionPackage]:
    """Returns a package's files on the first index that has it."""
    for url in index_urls:
        try:
            return PyPISimple(url, session=session).get_project_page(package, timeout=TIMEOUT_SECONDS).packages
        except NoSuchProjectError:
            continue
    raise CannotCheck("the index does not have it")


def missing_names(package: str, names: list[str], index_urls: list[str], session: requests.Session) -> list[str]:
    """Returns the names that the package does not hold. Older releases are read only while a name is missing."""
    files = files_to_read(listed_files(package, index_urls, session))
    if not files:
        raise CannotCheck("it has no Linux x86-64 wheel, pure wheel or tar archive")
    missing = names
    for file in files:
        if file.filename.endswith(".whl"):
            held = names_in_wheel(file.url, session)
        else:
            held = names_in_source_archive(file.url, session)
        missing = [name for name in missing if name not in held]
        if not missing:
            break
    return missing


def check(claims: Mapping[str, list[str]], index_urls: list[str], session: requests.Session) -> int:
    """Prints each row that is wrong or could not be checked, then a total, and returns the exit status."""
    right = 0
    wrong = 0
    unchecked = 0
    for package, names in sorted(claims.items()):
        try:
            missing = missing_names(package, names, index_urls, session)
        except (CannotCheck, *READ_ERRORS) as error:
            for name in names:
                print(f"{name}: cannot check {package}: {without_credentials(str(error))}", flush=True)
            unchecked += len(names)
            continue
        for name in missing:
            print(f"{name}: not in {package}", flush=True)
        wrong += len(missing)
        right += len(names) - len(missing)
    print(f"{right} right, {wrong} wrong, {unchecked} not checked.")
    return 1 if wrong or unchecked else 0


def open_session(variables: Mapping[str, str]) -> requests.Session:
    """Returns a session that uses the same certificates and proxy as envbuild's own downloads."""
    session = requests.Session()
    session.verify = variables.get("SSL_CERT_FILE", True)
    if "HTTPS_PROXY" in variables:
        session.proxies["https"] = variables["HTTPS_PROXY"]
    return session


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help="check only these packages")
    chosen: list[str] = [canonicalize_name(package) for package in parser.parse_args().packages]

    claims = claimed_imports(package_table())
    for package in chosen:
        if package not in claims:
            parser.error(f"{package} is not in envs/packages.yaml")
    if chosen:
        claims = {package: claims[package] for package in chosen}

    variables = download_variables()
    index_urls = Indexes(variables).urls()
    with open_session(variables) as session:
        return check(claims, index_urls, session)


if __name__ == "__main__":
    sys.exit(main())
