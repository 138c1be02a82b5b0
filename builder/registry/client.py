"""Requests about one repository, and answering the registry's challenges with a password or a token."""

import math
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from http import HTTPStatus
from urllib.parse import urlencode, urljoin
from urllib.request import parse_http_list

import requests

from builder.model.errors import InputError
from builder.registry import settings
from builder.registry.references import Reference
from builder.registry.settings import Login, find_login
from builder.registry.transport import Body, PermanentFailure, RequestFailed, Transport, same_origin, with_query

REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_DEFAULT_LIFETIME = 60
"""The seconds for which a token lasts if its server does not say."""
_USED_LIFETIME = 0.8
"""A token is replaced after this share of its life, so that no layer is sent only to be refused."""
_SCHEME = re.compile(r"([\w-]+)(?:\s+(?![\s=])|$)")
_TOKEN = re.compile(r"[!-~]+")


class Access(Enum):
    PULL = "pull"
    PUSH = "pull,push"


class Denied(InputError):
    """The registry denies access. Many answer in this way for a repository that does not exist, too."""


class Client:
    """Sends authorized requests about one repository."""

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
        """Sends the request, and once more if a fresh token may help. It raises Denied if the registry refuses.

        `location` is a whole address, or a path within the repository such as manifests/latest.
        """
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
                raise RequestFailed(f"the registry's storage answered {self.transport.said(response)}")
            if has_renewed or response.status_code == HTTPStatus.FORBIDDEN:
                raise self._authorizer.denial(response, access)
            self._authorizer.take_challenge(response, access)
            has_renewed = True

    def cancel_upload(self, url: str) -> None:
        """Asks the registry to drop an upload.

        A refusal is ignored: many require the right to delete for this, and clean up by themselves.
        """
        self.transport.send("DELETE", url, headers=self._authorization(url, Access.PUSH))

    def check(self, response: requests.Response) -> None:
        """Raises an error unless the request has succeeded."""
        if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
            raise PermanentFailure(self.transport.said(response))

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
                root, response = self._find_api_root()
                if response.status_code == HTTPStatus.UNAUTHORIZED and same_origin(response.url, root):
                    for access in Access:
                        self._authorizer.take_challenge(response, access)
                self._base = f"{root}{self._reference.path}/"
            return self._base

    def _find_api_root(self) -> tuple[str, requests.Response]:
        """Returns the root of the registry's API, and its answer. As in Docker, HTTPS is always tried first."""
        root = f"https://{self._reference.address}/v2/"
        try:
            return root, self.transport.send("GET", root, headers={})
        except RequestFailed as trouble:
            if not settings.may_be_insecure(root):
                raise
            root = f"http://{self._reference.address}/v2/"
            response = self.transport.send("GET", root, headers={})
            if response.status_code == HTTPStatus.BAD_REQUEST:
                # The port does expect HTTPS, so the first failure is the one that counts.
                raise trouble
            return root, response


@dataclass(frozen=True)
class _Authorization:
    header: str | None = field(repr=False)
    renew_at: float = math.inf


class Authorizer:
    """Keeps an Authorization header for each kind of access to one repository. Threads may share it."""

    def __init__(self, reference: Reference, transport: Transport) -> None:
        self._reference = reference
        self._transport = transport
        self._challenges: dict[Access, dict[str, dict[str, str]]] = {}
        self._grants: dict[Access, _Authorization] = {}
        self._lock = threading.Lock()

    def take_challenge(self, response: requests.Response, access: Access) -> None:
        """Learns from a 401 how to log in, and forgets the header that was not good enough."""
        challenges = parse_challenges(response.headers.get("WWW-Authenticate", ""))
        with self._lock:
            if challenges:
                self._challenges[access] = challenges
            self._grants.pop(access, None)

    def header(self, access: Access) -> str | None:
        with self._lock:
            grant = self._grants.get(access)
            if grant is None or time.time() >= grant.renew_at:
                grant = self._answer_challenge(access)
                self._grants[access] = grant
            return grant.header

    def denial(self, response: requests.Response, access: Access) -> Denied:
        return Denied(self._refusal_message(response), self._refusal_hint(access))

    @cached_property
    def _login(self) -> Login:
        """Docker's login for the registry.

        It is read only on demand, since a helper may be slow or want a passphrase.
        """
        login = find_login(self._reference.server)
        if not login.is_anonymous:
            self._transport.keep_secret(login.password, login.encoded, login.identity_token)
        return login

    def _answer_challenge(self, access: Access) -> _Authorization:
        challenges = self._challenges.get(access, {})
        if "realm" in challenges.get("bearer", {}):
            return self._fetch_token(challenges["bearer"], access)
        if "basic" in challenges and self._login.password:
            return _Authorization(f"Basic {self._login.encoded}")
        return _Authorization(None)

    def _fetch_token(self, challenge: dict[str, str], access: Access) -> _Authorization:
        asked_at = time.time()
        response = self._ask_token_server(challenge, access)
        is_refused = response.status_code in REFUSALS
        if self._login.identity_token and response.status_code == HTTPStatus.BAD_REQUEST:
            is_refused = True  # OAuth2 answers in this way when a refresh token has expired.
        if is_refused and self._login.is_anonymous:
            raise self.denial(response, access)
        if is_refused:
            raise InputError(self._refusal_message(response), self._refusal_hint(access))
        if not response.ok:
            raise PermanentFailure(f"the token server answered {self._transport.said(response)}")
        token, lifetime = _read_token(response)
        self._transport.keep_secret(token)
        return _Authorization(f"Bearer {token}", renew_at=asked_at + lifetime * _USED_LIFETIME)

    def _ask_token_server(self, challenge: dict[str, str], access: Access) -> requests.Response:
        scopes = [f"repository:{self._reference.path}:{access.value}"]
        for scope in challenge.get("scope", "").split():
            if scope not in scopes:
                scopes.append(scope)
        fields = {}
        if "service" in challenge:
            fields["service"] = challenge["service"]

        if self._login.identity_token:
            fields["grant_type"] = "refresh_token"
            fields["refresh_token"] = self._login.identity_token
            fields["client_id"] = "envbuild"
            fields["scope"] = " ".join(scopes)
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            return self._transport.send("POST", challenge["realm"], headers=form, body=urlencode(fields).encode())

        headers = {}
        if self._login.password:
            headers["Authorization"] = f"Basic {self._login.encoded}"
        query = urlencode({**fields, "scope": scopes}, doseq=True)
        return self._transport.send("GET", with_query(challenge["realm"], query), headers=headers)

    def _refusal_message(self, response: requests.Response) -> str:
        if self._login.problem:
            what = f"wants a login, and {self._login.problem}"
        elif self._login.is_anonymous:
            what = "wants a login, and Docker has none for it"
        else:
            what = "refused the login"
        return f"{self._reference.server} {what}: {self._transport.said(response)}."

    def _refusal_hint(self, access: Access) -> str:
        command = f"`docker login {self._reference.server}`"
        if access is Access.PUSH:
            return f"Run {command}, as a user who may push."
        return f"Check that {self._reference.repository} exists. If it does, run {command}, as a user who may pull it."


def parse_challenges(header: str) -> dict[str, dict[str, str]]:
    """Returns the parameters of each scheme that a WWW-Authenticate header offers."""
    challenges: dict[str, dict[str, str]] = {}
    parameters: dict[str, str] = {}
    for item in parse_http_list(header):
        scheme = _SCHEME.match(item)
        if scheme:
            parameters = challenges.setdefault(scheme[1].lower(), {})
            item = item[scheme.end() :]
        name, equals, value = item.partition("=")
        if equals:
            parameters[name.strip().lower()] = value.strip().strip('"')
    return challenges


def _read_token(response: requests.Response) -> tuple[str, float]:
    """Returns the token, and the seconds for which it lasts."""
    try:
        answer = response.json()
        token = answer.get("token") or answer["access_token"]
        if _TOKEN.fullmatch(token):
            return token, float(answer.get("expires_in") or _DEFAULT_LIFETIME)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise PermanentFailure("the token server's answer holds no token")
