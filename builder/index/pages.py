"""Fetching and reading a package's page on an index, and downloading the files that it lists.

The libraries are slow to import, so import this module where it is used.

pypi-simple's own client refuses a whole page for an unusual content type, or for a flaw in a part that envbuild never
reads. Private indexes often have such flaws, so the library is given only the parts that list the files.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

import requests
from pypi_simple import DistributionPackage, parse_links_stream

from builder.index.indexes import sign_in_fault
from builder.index.session import TIMEOUT_SECONDS, IndexSession, is_sign_in_page
from builder.model.errors import NETWORK_HINT, Fault
from builder.redaction.url_variables import without_secrets

_FIELDS_THAT_ARE_READ = ("filename", "requires-python", "upload-time", "yanked")
_TAGS_THAT_ARE_NOT_READ = re.compile(r"<(meta\b|!\[)[^<>]*>", re.IGNORECASE)
"""The library objects to an unknown API version in a meta tag, and Python's parser to a malformed `<![...]>`."""


def listed_files(index_url: str, package: str, variables: Mapping[str, str]) -> list[DistributionPackage]:
    """Returns the files that one index lists for a package, which are none if it does not have the package."""
    try:
        with IndexSession(variables) as session:
            response = session.page(index_url, package)
        if response.status_code == requests.codes.not_found:
            return []
        response.raise_for_status()
        if is_sign_in_page(response, package):
            raise sign_in_fault(index_url)
        if "json" in response.headers.get("Content-Type", ""):
            files = _files_in_json(response.json())
        else:
            files = _files_in_html(response.text)
    except (requests.RequestException, ValueError) as error:
        reason = without_secrets(str(error))
        raise Fault(f"Cannot list the releases of {package}: {reason}", NETWORK_HINT) from None
    return [_with_absolute_url(file, response.url, index_url) for file in files]


def downloaded(url: str, variables: Mapping[str, str]) -> bytes:
    """Returns the content of a file that an index lists."""
    try:
        with IndexSession(variables) as session:
            # Some servers would otherwise mark a .tar.gz as compressed for the transfer, and requests would unpack it.
            response = session.ask(url, {"Accept-Encoding": "identity"}, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
    except requests.RequestException as error:
        raise Fault(f"A download failed: {without_secrets(str(error))}", NETWORK_HINT) from None
    return response.content


def _files_in_json(page: object) -> list[DistributionPackage]:
    entries = page.get("files") if isinstance(page, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("the index's answer has no list of files")
    files = []
    for entry in entries:
        fields = {name: entry[name] for name in _FIELDS_THAT_ARE_READ if entry.get(name)}
        file = DistributionPackage.from_json_data({"url": "", "hashes": {}, **fields})
        hashes = entry.get("hashes")
        size = entry.get("size")
        file.size = size if isinstance(size, int) else None
        file.url = str(entry.get("url") or "")
        file.digests = hashes if isinstance(hashes, dict) else {}
        files.append(file)
    return files


def _files_in_html(page: str) -> list[DistributionPackage]:
    files = []
    for link in parse_links_stream([_TAGS_THAT_ARE_NOT_READ.sub("", page)]):
        file = DistributionPackage.from_link(replace(link, url=""))
        url, _, fragment = link.url.partition("#")
        algorithm, _, digest = fragment.partition("=")
        files.append(replace(file, url=url, digests={algorithm: digest}))
    return files


def _with_absolute_url(file: DistributionPackage, page_url: str, index_url: str) -> DistributionPackage:
    """Makes the file's address absolute. As in pip, a file on the index's own host gets the index's password."""
    if file.url.startswith("https://") and "@" not in index_url:  # A page can list ten thousand such files.
        return file
    try:
        address = urlsplit(urljoin(page_url, file.url))
        index = urlsplit(index_url)
        if (address.scheme, address.hostname, address.port) == (index.scheme, index.hostname, index.port):
            address = address._replace(netloc=index.netloc)
    except ValueError:
        return replace(file, url="")
    return replace(file, url=address.geturl() if file.url else "")
