"""The user's package indexes: their order, which extra ones are dead, and whether one answers with a sign-in page."""

import threading
from collections.abc import Iterable, Mapping
from http import HTTPStatus

from builder.index.settings.variables import MERGED
from builder.model.errors import Fault
from builder.redaction.url_variables import without_secrets
from builder.system import progress, threads

_ANY_PACKAGE = "pip"
_CHECK_TIMEOUT_SECONDS = 15


class SignInPage(Fault):
    """A web page came in place of an index's answer."""


def sign_in_fault(index_url: str) -> SignInPage:
    return SignInPage(
        f"{without_secrets(index_url)} answers with a web page, such as one to sign in, in place of a list of files.",
        "Sign in to the network or the proxy, or correct the index's address and login. Then run the command again.",
    )


class Indexes:
    """The indexes that the user's settings name. A dead one is an extra index that does not work, and is skipped."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        self._settings = settings
        self._extras = settings.get("UV_EXTRA_INDEX_URL", "").split()
        self._dead: dict[str, str] | None = None
        self._has_announced = False
        self._checking = threading.Lock()

    @property
    def are_merged(self) -> bool:
        """Whether all the indexes are searched for a package. If not, it comes from the first one that has it."""
        return self._settings.get("UV_INDEX_STRATEGY", "first-index") != "first-index"

    @property
    def default(self) -> str:
        from pypi_simple import PYPI_SIMPLE_ENDPOINT  # It is slow to import.

        return self._settings.get("UV_DEFAULT_INDEX", PYPI_SIMPLE_ENDPOINT.rstrip("/"))

    def urls(self) -> list[str]:
        """Returns the indexes in the order in which uv searches them, without the dead ones."""
        return [*self._settings.get("UV_INDEX", "").split(), *self._living_extras(), self.default]

    def variables(self) -> dict[str, str]:
        """Returns the user's settings without the dead indexes."""
        variables = dict(self._settings)
        variables.pop("UV_EXTRA_INDEX_URL", None)
        if extras := self._living_extras():
            variables["UV_EXTRA_INDEX_URL"] = " ".join(extras)
        return variables

    def dead(self) -> dict[str, str]:
        """Returns the extra indexes that are passed over, as pip would, each with what is wrong with it."""
        with self._checking:
            if self._dead is None:
                extras = self._extras if self._settings.get("UV_INDEX_STRATEGY") == MERGED else []
                troubles = zip(extras, threads.map_in_parallel(self._trouble_with, extras), strict=True)
                self._dead = {url: trouble for url, trouble in troubles if trouble}
        return self._dead

    def dead_in_words(self) -> list[str]:
        return [f"The extra index {without_secrets(url)} {trouble}" for url, trouble in self.dead().items()]

    def announce_dead(self) -> None:
        """Tells the user of the dead indexes, once."""
        if not self._has_announced:
            self._has_announced = True
            for trouble in self.dead_in_words():
                progress.note(f"{trouble}, so it is passed over.")

    def refuse_sign_in_pages(self, packages: Iterable[str]) -> None:
        """Raises SignInPage if an index gives one for any of these packages."""
        import requests

        from builder.index.session import IndexSession, is_sign_in_page

        if self._only_uv_can_log_in:
            return
        with IndexSession(self._settings) as session:
            for package in packages:
                for url in self.urls():
                    try:
                        page = session.page(url, package)
                    except requests.RequestException:  # uv may reach an index that this cannot.
                        continue
                    if is_sign_in_page(page, package):
                        raise sign_in_fault(url)

    @property
    def _only_uv_can_log_in(self) -> bool:
        return self._settings.get("UV_KEYRING_PROVIDER") == "subprocess"

    def _living_extras(self) -> list[str]:
        return [url for url in self._extras if url not in self.dead()]

    def _trouble_with(self, url: str) -> str | None:
        """Returns what is wrong with an index, in words that follow its name, or None if uv can use it.

        A missing package or a refused login does not count, since uv itself goes on to the next index then.
        """
        import requests

        from builder.index.session import IndexSession, is_sign_in_page

        try:
            with IndexSession(self._settings) as session:
                page = session.page(url, _ANY_PACKAGE, timeout=_CHECK_TIMEOUT_SECONDS)
        except requests.exceptions.SSLError:
            return "has no trusted certificate"
        except (requests.ConnectionError, requests.Timeout, requests.TooManyRedirects):
            return "does not answer"
        except (requests.RequestException, ValueError):  # uv knows more kinds of address, such as a folder's.
            return None
        if page.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return f"answers with status {page.status_code}"
        if is_sign_in_page(page, _ANY_PACKAGE) and not self._only_uv_can_log_in:
            return "answers with a web page, such as one to sign in"
        return None
