"""Requests about one repository, with the login that its registry asks for."""

import threading
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urljoin

import requests

from builder.registry import trust
from builder.registry.authorization import REFUSALS, Access, Authorizer
from builder.registry.references import Reference
from builder.registry.transport import Body, LastingTrouble, Transport, Trouble, same_origin


class Client:
    """A `location` is a whole address, or a path within the repository such as manifests/latest."""

    def __init__(self, reference: Reference) -> None:
        self.transport = Transport(reference.server)
        self._reference = reference
        self._authorizer = Authorizer(reference, self.transport)
        self._base: str | None = None
        self._lock = threading.Lock()

    def request(
        self,
        method: str,
        location: str,
        access: Access,
        *,
        headers: Mapping[str, str] | None = None,
        body: Body = None,
        stream: bool = False,
    ) -> requests.Response:
        """Sends the request, and once more if a fresh token may help. It raises Denied if the registry refuses."""
        base = self._base_url()
        url = urljoin(base, location)
        has_renewed = False
        while True:
            all_headers = {**(headers or {}), **self._authorization(url, access)}
            response = self.transport.send(method, url, headers=all_headers, body=body, stream=stream)
            if response.status_code not in REFUSALS:
                return response
            if not same_origin(response.url, base):
                # Another host's challenge is never answered. Its signed address has probably expired.
                raise Trouble(f"the registry's storage answered {self.transport.said(response)}")
            if has_renewed or response.status_code == HTTPStatus.FORBIDDEN:
                raise self._authorizer.denial(response, access)
            self._authorizer.take_challenge(response, access)
            has_renewed = True

    def cancel_upload(self, url: str) -> None:
        """Ignores a refusal, since many registries want the right to delete for this. They clean up by themselves."""
        self.transport.send("DELETE", url, headers=self._authorization(url, Access.PUSH))

    def check(self, response: requests.Response) -> None:
        """Raises an error unless the request has succeeded."""
        if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
            raise LastingTrouble(self.transport.said(response))

    def _authorization(self, url: str, access: Access) -> dict[str, str]:
        if not same_origin(url, self._base_url()):
            return {}
        header = self._authorizer.header(access)
        if header is None:
            return {}
        return {"Authorization": header}

    def _base_url(self) -> str:
        """Returns the repository's address. The first call finds out how the registry is reached and logged in to."""
        with self._lock:
            if self._base is None:
                root, response = self._greet()
                if response.status_code == HTTPStatus.UNAUTHORIZED and same_origin(response.url, root):
                    for access in Access:
                        self._authorizer.take_challenge(response, access)
                self._base = f"{root}{self._reference.path}/"
            return self._base

    def _greet(self) -> tuple[str, requests.Response]:
        """Returns the root of the registry's API, and its answer. As in Docker, HTTPS is always tried first."""
        root = f"https://{self._reference.address}/v2/"
        try:
            return root, self.transport.send("GET", root, headers={})
        except Trouble as trouble:
            if not trust.may_be_insecure(root):
                raise
            root = f"http://{self._reference.address}/v2/"
            response = self.transport.send("GET", root, headers={})
            if response.status_code == HTTPStatus.BAD_REQUEST:
                # The port does expect HTTPS, so the first failure is the one that counts.
                raise trouble
            return root, response
