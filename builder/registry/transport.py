"""Sending HTTP requests, trying again after trouble, and putting failures into words that hold no secret."""

import math
import re
import ssl
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from builder import __version__
from builder.index.session import ContextAdapter
from builder.model.errors import Fault
from builder.redaction.text import plain, without_credentials, without_values
from builder.registry import settings
from builder.system import progress

T = TypeVar("T")
Body = bytes | Iterable[bytes] | None
"""The body of a request. An iterable must have a length, and must start from its first byte each time."""
_TIMEOUTS = (30, 300)
"""Seconds to connect and to answer. A registry may need minutes to store a large layer."""
_MOST_REDIRECTS = 10
_LONGEST_REASON = 300
_QUERY = re.compile(r"\?\S+")
PAUSES = (1, 3, 9)
"""Seconds before each retry."""
LONGEST_PAUSE = 60
"""If a registry asks for a pause of more seconds than this, the user is told at once."""
REGISTRY_HINT = "Check the registry and run the same command again."


class RequestFailed(Exception):
    """A request failed, and may succeed the next time. The reason holds no secret."""

    def __init__(self, reason: str, hint: str = REGISTRY_HINT, *, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint
        self.retry_after = retry_after


class PermanentFailure(RequestFailed):
    """A request failed, and would fail in the same way again."""


class Retries:
    """The attempts at one piece of work, with pauses between them. `doing` completes "Could not ..."."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._failures = 0

    def run(self, attempt: Callable[[], T]) -> T:
        while True:
            try:
                return attempt()
            except RequestFailed as trouble:
                self.pause_or_give_up(trouble)

    def pause_or_give_up(self, trouble: RequestFailed) -> None:
        """Sleeps until the next attempt is due, or raises a Fault if there is to be none."""
        failure = f"Could not {self._doing}: {trouble.reason.rstrip('.')}"
        is_hopeless = isinstance(trouble, PermanentFailure) or trouble.retry_after > LONGEST_PAUSE
        if is_hopeless or self._failures == len(PAUSES):
            raise Fault(f"{failure}.", trouble.hint) from None
        pause = max(PAUSES[self._failures], math.ceil(trouble.retry_after))
        self._failures += 1
        progress.note(f"{failure}; trying again in {pause} s.")
        time.sleep(pause)

    def forget_failures(self) -> None:
        """Resets the count once the work has advanced, so that a long download survives any number of breaks."""
        self._failures = 0


class Transport:
    """Sends HTTP requests for one registry.

    It uses no requests.Session, which would add cookies, and replace the login with the one in ~/.netrc.
    """

    def __init__(self, server: str) -> None:
        self._server = server
        self._adapter = ContextAdapter(settings.tls_context(server))
        self._secrets: list[str] = []

    def keep_secret(self, *values: str) -> None:
        """Keeps these values out of every message, even if a server repeats them."""
        self._secrets.extend(values)

    def send(
        self, method: str, url: str, *, headers: Mapping[str, str], body: Body = None, stream: bool = False
    ) -> requests.Response:
        """Sends a request and follows its redirects. It raises RequestFailed for whatever is worth another attempt.

        With `stream`, the caller reads the body of a successful response, and closes it.
        """
        headers = dict(headers)
        for _ in range(_MOST_REDIRECTS):
            with self.network_errors(url):
                response = self._send_once(method, url, headers, body)
                if not stream or response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
                    _ = response.content  # Reading it frees the connection.
                if not response.is_redirect:
                    self._check_availability(response)
                    return response
                target = urljoin(url, response.headers["Location"])
                if not same_origin(url, target):
                    headers.pop("Authorization", None)
            url = target
        raise PermanentFailure(f"{self._server} redirects without end")

    @contextmanager
    def network_errors(self, url: str) -> Iterator[None]:
        """Turns the errors of requests into RequestFailed. Their text is not shown: it may hold a signed address."""
        try:
            yield
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            address = _address(url)
            cause = _first_cause(error)
            reason = f"the connection to {address} failed ({self._cleaned(str(cause))})"
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise PermanentFailure(reason, settings.tls_hint(address)) from None
            if isinstance(error, requests.exceptions.SSLError):
                raise RequestFailed(reason, settings.tls_hint(address)) from None
            raise RequestFailed(reason) from None

    def said(self, response: requests.Response) -> str:
        """Returns the status of a failed response, and the server's own account of it."""
        words = [f"{response.status_code} {response.reason}", *_error_messages(response)]
        return self._cleaned(": ".join(words))

    def _send_once(self, method: str, url: str, headers: dict[str, str], body: Body) -> requests.Response:
        may_be_insecure = settings.may_be_insecure(url)
        if may_be_insecure:
            # The user has chosen this, so a warning at each request would only be noise.
            host = re.escape(urlsplit(url).hostname or "")
            warnings.filterwarnings("ignore", f".*'{host}'", urllib3.exceptions.InsecureRequestWarning)
        elif urlsplit(url).scheme != "https":
            address = _address(url)
            raise PermanentFailure(
                f"{self._server} points to {address} without HTTPS",
                f"If you trust the network, add {address} to {settings.INSECURE_VARIABLE}.",
            )
        proxies = {}
        if not settings.is_loopback(url):
            proxies = requests.utils.get_environ_proxies(url)
        all_headers = {"User-Agent": f"envbuild/{__version__}", **headers}
        request = requests.Request(method, url, headers=all_headers, data=body).prepare()
        return self._adapter.send(request, stream=True, timeout=_TIMEOUTS, verify=not may_be_insecure, proxies=proxies)

    def _check_availability(self, response: requests.Response) -> None:
        status = response.status_code
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            raise RequestFailed(
                f"the rate limit of {self._server} is reached ({self.said(response)})",
                f"Wait and run the same command again. After `docker login {self._server}`, the limit may be higher.",
                retry_after=_retry_after(response),
            )
        if status == HTTPStatus.REQUEST_TIMEOUT or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise RequestFailed(self.said(response), retry_after=_retry_after(response))

    def _cleaned(self, text: str) -> str:
        text = without_values(plain(text), self._secrets)
        text = _QUERY.sub("", without_credentials(text))
        return " ".join(text.split())[:_LONGEST_REASON].rstrip(".")


def with_query(url: str, query: str) -> str:
    """Adds to the query that the address may already have."""
    separator = "&" if "?" in url else "?"
    return f"{url}{separator}{query}"


def same_origin(first: str, second: str) -> bool:
    return _origin(first) == _origin(second)


def _origin(url: str) -> tuple[str, str]:
    scheme = urlsplit(url).scheme
    default_port = ":443" if scheme == "https" else ":80"
    return scheme, _address(url).lower().removesuffix(default_port)


def _address(url: str) -> str:
    """Returns the host and the port, without any login before them."""
    return urlsplit(url).netloc.rpartition("@")[2]


def _first_cause(error: BaseException) -> BaseException:
    """Returns the error that requests and urllib3 have wrapped in their own."""
    while isinstance(error, requests.RequestException | urllib3.exceptions.HTTPError):
        cause = error.__cause__ or error.__context__
        if cause is None:
            break
        error = cause
    return error


def _error_messages(response: requests.Response) -> list[str]:
    """Returns the messages of an error in the specification's format. Any other body, such as a web page, has none."""
    try:
        return [str(error["message"]) for error in response.json()["errors"]]
    except (ValueError, KeyError, TypeError):
        return []


def _retry_after(response: requests.Response) -> float:
    """Returns the seconds that the server asks us to wait. It may give a number or a date."""
    text = response.headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return int(text)
    try:
        return parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        return 0
