"""Fetching and reading a package's page on an index. Its libraries are slow to import, so import it where it is used.

pypi-simple's own client refuses a whole page for an unusual content type, or for a flaw in a part that envbuild never
reads. Private indexes often have such flaws, so the library is given only the parts that list the files.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import requests
from pypi_simple import ACCEPT_JSON_PREFERRED, DistributionPackage, parse_links_stream

from builder.model.errors import NETWORK_HINT, Fault
from builder.system.url_variables import without_secrets

TIMEOUT_SECONDS = 60

_FIELDS_THAT_ARE_READ = ("filename", "requires-python", "upload-time", "yanked")
_FIELDS_THAT_THE_LIBRARY_REQUIRES: Mapping[str, object] = {"url": "", "hashes": {}}
_TAGS_THAT_ARE_NOT_READ = re.compile(r"<(meta\b|!\[)[^<>]*>", re.IGNORECASE)
"""The library objects to an unknown API version in a meta tag, and Python's parser to a malformed `<![...]>`."""


def listed_files(index_url: str, package: str, variables: Mapping[str, str]) -> list[DistributionPackage]:
    """Returns the files that one index lists for a package, which are none if it does not have the package."""
    try:
        response = _get(f"{index_url.rstrip('/')}/{package}/", variables)
        if response.status_code == requests.codes.not_found:
            return []
        response.raise_for_status()
        if "json" in response.headers.get("Content-Type", ""):
            return _files_in_json(response.json())
        return _files_in_html(response.text)
    except (requests.RequestException, ValueError) as error:
        reason = without_secrets(str(error))
        raise Fault(f"Cannot list the releases of {package}: {reason}", NETWORK_HINT) from None


def _get(url: str, variables: Mapping[str, str]) -> requests.Response:
    """Asks for JSON, which has upload dates. requests takes the user name and the password from the address."""
    # These are given with the request, since a session's settings would lose to the process's own variables.
    certificates = variables.get("SSL_CERT_FILE", True)
    proxy = variables.get("HTTPS_PROXY")
    return requests.get(
        url,
        headers={"Accept": ACCEPT_JSON_PREFERRED},
        verify=certificates,
        proxies={"https": proxy} if proxy else None,
        timeout=TIMEOUT_SECONDS,
    )


def _files_in_json(page: object) -> list[DistributionPackage]:
    entries = page.get("files") if isinstance(page, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("the index's answer has no list of files")
    files = []
    for entry in entries:
        fields = {name: entry[name] for name in _FIELDS_THAT_ARE_READ if entry.get(name)}
        files.append(DistributionPackage.from_json_data({**_FIELDS_THAT_THE_LIBRARY_REQUIRES, **fields}))
    return files


def _files_in_html(page: str) -> list[DistributionPackage]:
    links = parse_links_stream([_TAGS_THAT_ARE_NOT_READ.sub("", page)])
    return [DistributionPackage.from_link(replace(link, url="")) for link in links]
