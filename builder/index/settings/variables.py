"""The user's pip, uv and conda settings, as the variables that uv and the installer read."""

import os
import ssl
from collections.abc import Mapping, Sequence

from builder.index import certificates
from builder.index.settings.conda import conda_settings
from builder.index.settings.pip import pip_settings
from builder.index.settings.uv import NO_INDEX, address_of, uv_settings
from builder.redaction import url_variables

MERGED = "unsafe-best-match"
"""uv's name for pip's strategy with several indexes: the best version wins, whichever index has it."""

_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def download_variables(
    index_url: str | None = None, extra_index_urls: Sequence[str] = (), first_index_urls: Sequence[str] = ()
) -> dict[str, str]:
    """Returns the user's settings for indexes and the network as environment variables, without the empty ones.

    The arguments come from the project's files, and win as in pip. After them, uv's variables win over pip's settings,
    and those over uv's files. A package that one of the `first_index_urls` has is never taken from another index.
    """
    pip = pip_settings()
    uv = uv_settings()
    conda = conda_settings()
    insecure_hosts = [_first_variable("UV_INSECURE_HOST"), pip.get("trusted-host"), uv.get("UV_INSECURE_HOST")]
    variables = {
        **_index_variables(index_url, extra_index_urls, first_index_urls, pip, uv),
        "UV_FIND_LINKS": _first_variable("UV_FIND_LINKS") or uv.get("UV_FIND_LINKS"),
        NO_INDEX: uv.get(NO_INDEX),
        "UV_KEYRING_PROVIDER": _first_variable("UV_KEYRING_PROVIDER") or uv.get("UV_KEYRING_PROVIDER"),
        "UV_INSECURE_HOST": " ".join(_words(*insecure_hosts)),
        "HTTP_PROXY": _first_variable("HTTP_PROXY", "http_proxy") or pip.get("proxy") or uv.get("HTTP_PROXY"),
        "HTTPS_PROXY": _first_variable("HTTPS_PROXY", "https_proxy") or pip.get("proxy") or uv.get("HTTPS_PROXY"),
        "NO_PROXY": _first_variable("NO_PROXY", "no_proxy") or uv.get("NO_PROXY"),
        "SSL_CERT_FILE": _ca_bundle([pip.get("cert"), conda.certificates]),
        "CONDA_CHANNEL_ALIAS": _first_variable("CONDA_CHANNEL_ALIAS") or conda.mirror,
    }
    if certificates.has_system_store():
        variables["UV_SYSTEM_CERTS"] = _first_variable("UV_SYSTEM_CERTS") or "1"
    return {name: value for name, value in variables.items() if value}


def _index_variables(
    index_url: str | None,
    extra_index_urls: Sequence[str],
    first_index_urls: Sequence[str],
    pip: Mapping[str, str],
    uv: Mapping[str, str],
) -> dict[str, str | None]:
    default = url_variables.expanded(index_url or "")
    default = default or address_of(_first_variable("UV_DEFAULT_INDEX", "UV_INDEX_URL") or "")
    default = default or pip.get("index-url") or uv.get("UV_DEFAULT_INDEX", "")

    pip_extras = [url_variables.expanded(url) for url in extra_index_urls]
    uv_extras = _words(_first_variable("UV_EXTRA_INDEX_URL"))
    if not (index_url or uv_extras):  # A requirements file's own index replaces all those of pip's settings.
        pip_extras += _words(pip.get("extra-index-url"))
    first = [url_variables.expanded(url) for url in first_index_urls]
    first += [address_of(index) for index in _words(_first_variable("UV_INDEX"), uv.get("UV_INDEX"))]

    strategy = _first_variable("UV_INDEX_STRATEGY") or uv.get("UV_INDEX_STRATEGY")
    # Whoever gave an index to another tool than pip counts on it to hide a public package of the same name.
    if pip_extras and not (strategy or uv_extras or first):
        strategy = MERGED
    return {
        "UV_DEFAULT_INDEX": default,
        "UV_INDEX": " ".join(dict.fromkeys(first)),
        "UV_EXTRA_INDEX_URL": " ".join(dict.fromkeys([*pip_extras, *uv_extras])),
        "UV_INDEX_STRATEGY": strategy,
    }


def _ca_bundle(from_settings: Sequence[str | None]) -> str | None:
    """Returns the first CA bundle that exists."""
    paths = [os.environ.get(name) for name in _CERTIFICATE_VARIABLES]
    paths += from_settings
    # Without Linux's bundle, uv would miss a company's CA. On Windows and macOS the default bundle is
    # Python's own, and would hide the system store.
    if not certificates.has_system_store():
        paths.append(ssl.get_default_verify_paths().cafile)
    for path in paths:
        if path and os.path.isfile(os.path.expanduser(path)):
            return os.path.abspath(os.path.expanduser(path))
    return None


def _first_variable(*names: str) -> str | None:
    """Returns the value of the first of these variables that has one."""
    for name in names:
        if value := os.environ.get(name):
            return value
    return None


def _words(*texts: str | None) -> list[str]:
    words = []
    for text in texts:
        words += (text or "").split()
    return words
