"""Fetching and reading a package's page on an index, and downloading the files that it lists.

The libraries are slow to import, so import this module where it is used.

pypi-simple's own client refuses a whole page for an unusual content type, or for a flaw in a part that envbuild never
reads. Private indexes often have such flaws, so the library only finds the links of an HTML page.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin, urlsplit

import msgspec
import requests
from pypi_simple import parse_links_stream

from builder.index.indexes import sign_in_fault
from builder.index.session import TIMEOUT_SECONDS, IndexSession, is_sign_in_page
from builder.model.errors import NETWORK_HINT, Fault
from builder.redaction.url_variables import without_secrets

_TAGS_THAT_ARE_NOT_READ = re.compile(r"<(meta\b|!\[)[^<>]*>", re.IGNORECASE)
"""The library objects to an unknown API version in a meta tag, and Python's parser to a malformed `<![...]>`."""


class ListedFile(msgspec.Struct, rename="kebab", gc=False):
    """A file as a page in JSON lists it. The fields that envbuild can do without may hold anything."""

    filename: str
    url: Any = None
    hashes: Any = None
    size: Any = None
    requires_python: str | None = None
    upload_time: str | None = None
    yanked: bool | str | None = None


class _JsonPage(msgspec.Struct):
    files: list[ListedFile]


def listed_files(session: IndexSession, index_url: str, package: str) -> list[ListedFile]:
    """Returns the files that one index lists for a package, which are none if it does not have the package."""
    try:
        response = session.page(index_url, package)
        if response.status_code == requests.codes.not_found:
            return []
        response.raise_for_status()
        if is_sign_in_page(response, package):
            raise sign_in_fault(index_url)
        if "json" in response.headers.get("Content-Type", ""):
            files = msgspec.json.decode(response.content, type=_JsonPage).files
        else:
            files = _files_in_html(response.text)
    except (requests.RequestException, ValueError, msgspec.MsgspecError) as error:
        reason = without_secrets(str(error))
        raise Fault(f"Cannot list the releases of {package}: {reason}", NETWORK_HINT) from None
    for file in files:
        file.url = _absolute_url(str(file.url or ""), response.url, index_url)
    return files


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


def _files_in_html(page: str) -> list[ListedFile]:
    files = []
    for link in parse_links_stream([_TAGS_THAT_ARE_NOT_READ.sub("", page)]):
        url, _, fragment = link.url.partition("#")
        algorithm, _, digest = fragment.partition("=")
        python = link.get_str_attrib("data-requires-python")
        is_yanked = link.get_str_attrib("data-yanked") is not None
        files.append(ListedFile(link.text, url, {algorithm: digest}, requires_python=python, yanked=is_yanked))
    return files


def _absolute_url(url: str, page_url: str, index_url: str) -> str:
    """Returns a file's whole address, if it has one. As in pip, one on the index's own host gets its password."""
    if not url or (url.startswith("https://") and "@" not in index_url):  # A page can list ten thousand such files.
        return url
    try:
        address = urlsplit(urljoin(page_url, url))
        index = urlsplit(index_url)
        if (address.scheme, address.hostname, address.port) == (index.scheme, index.hostname, index.port):
            address = address._replace(netloc=index.netloc)
    except ValueError:
        return ""
    return address.geturl()
