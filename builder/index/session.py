"""HTTP requests to an index, made as uv would make them, and the detection of sign-in pages.

requests is slow to import, so import this module where it is used.
"""

import os
import re
import ssl
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH, should_bypass_proxies
from urllib3.util import create_urllib3_context

from builder.index import certificates

TIMEOUT_SECONDS = 60
_PAGE_TYPES = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.5, text/html;q=0.01"
"""JSON comes first, since it has the upload dates."""

_LINK_TO_A_RELEASE = re.compile(r"-\d[^\s<>\"']*\.(whl|tar\.gz|tar\.bz2|tgz|zip|egg)\b", re.IGNORECASE)
_HEADING_OF_A_LISTING = re.compile(
    r"links for|index of|directory listing|simple index|pypi:repository-version", re.IGNORECASE
)
_FORM_OR_REDIRECT = re.compile(r"<(form|input|script|iframe)\b|http-equiv=.?refresh", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


class ContextAdapter(HTTPAdapter):
    """An adapter that checks certificates with an SSL context. requests itself takes only one file of CAs."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self._context = context

    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, options = super().build_connection_pool_key_attributes(request, verify, cert)
        if verify:
            options["ssl_context"] = self._context
        return host, options


class _SharedContextAdapter(HTTPAdapter):
    """An adapter that reads a bundle of CAs once. requests reads it for each connection, in a tenth of a second."""

    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, options = super().build_connection_pool_key_attributes(request, bool(verify), cert)
        if verify:
            try:
                options["ssl_context"] = _context_for(DEFAULT_CA_BUNDLE_PATH if verify is True else verify)
            except OSError as error:
                raise requests.exceptions.SSLError(f"{verify}: {error}") from None
        return host, options

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        super().cert_verify(conn, url, verify, cert)  # type: ignore[no-untyped-call]
        conn.ca_certs = conn.ca_cert_dir = None


@cache
def _context_for(bundle: str) -> ssl.SSLContext:
    """Returns a context that trusts this file or folder of CAs, and the system's store where there is one."""
    context = certificates.system_context() if certificates.has_system_store() else create_urllib3_context()
    if os.path.isdir(bundle):
        context.load_verify_locations(capath=bundle)
    else:
        context.load_verify_locations(bundle)
    return context


class IndexSession(requests.Session):
    """A session with the user's certificates and proxy. requests takes the password from the address."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        super().__init__()
        self._variables = variables
        self.mount("https://", _SharedContextAdapter())

    def ask(self, url: str, headers: dict[str, str], *, timeout: float, stream: bool = False) -> requests.Response:
        # These are given with the request, since a session's settings would lose to the process's own variables.
        verify: str | bool = self._variables.get("SSL_CERT_FILE", True)
        if self._may_be_insecure(url):
            verify = False
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        return self.get(
            url,
            headers=headers,
            verify=verify,
            cert=os.environ.get("SSL_CLIENT_CERT") or None,
            proxies=self._proxies_for(url),
            timeout=timeout,
            stream=stream,
        )

    def page(self, index_url: str, package: str, *, timeout: float = TIMEOUT_SECONDS) -> requests.Response:
        return self.ask(f"{index_url.rstrip('/')}/{package}/", {"Accept": _PAGE_TYPES}, timeout=timeout)

    def _may_be_insecure(self, url: str) -> bool:
        address = urlsplit(url)
        names = (address.hostname, address.netloc.rpartition("@")[2].lower())
        hosts = self._variables.get("UV_INSECURE_HOST", "").lower().split()
        return any(host.rpartition("://")[2].rstrip("/") in names for host in hosts)

    def _proxies_for(self, url: str) -> dict[str, str]:
        named = {scheme: self._variables.get(f"{scheme.upper()}_PROXY") for scheme in ("http", "https")}
        proxies = {scheme: proxy for scheme, proxy in named.items() if proxy}
        if proxies and should_bypass_proxies(url, self._variables.get("NO_PROXY")):
            return {}
        return proxies


def is_sign_in_page(response: requests.Response, package: str) -> bool:
    """Tells whether another web page came in place of the package's: a login's, a firewall's or a hotel network's.

    A real package page may list no files. It then has the heading of a listing, or says nothing but the package's name.
    """
    if not response.ok or "json" in response.headers.get("Content-Type", ""):
        return False
    page = response.text
    if _LINK_TO_A_RELEASE.search(page) or _HEADING_OF_A_LISTING.search(page):
        return False
    words = set(_TAG.sub(" ", page).lower().split())
    return bool(_FORM_OR_REDIRECT.search(page) or words - {package})
