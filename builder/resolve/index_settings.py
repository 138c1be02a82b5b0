"""The user's pip, uv and conda settings, as the variables that uv and the installer read."""

import configparser
import os
import ssl
import sys
from pathlib import Path

import platformdirs

from builder.system import url_variables
from builder.system.files import read_text, read_yaml

_UV_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def download_variables(index_url: str | None = None, extra_index_urls: tuple[str, ...] = ()) -> dict[str, str]:
    """The arguments come from a requirements file, and win as they do in pip."""
    index_url = index_url and url_variables.expanded(index_url)
    extra_index_urls = tuple(map(url_variables.expanded, extra_index_urls))
    pip = _pip_settings()
    own_index = next((os.environ[name] for name in _UV_INDEX_VARIABLES if os.environ.get(name)), None)
    extra = [*extra_index_urls, *(os.environ.get("UV_EXTRA_INDEX_URL") or pip.get("extra-index-url", "")).split()]
    found = {
        "UV_DEFAULT_INDEX": index_url or own_index or pip.get("index-url"),
        "UV_EXTRA_INDEX_URL": " ".join(extra),
        "UV_INSECURE_HOST": os.environ.get("UV_INSECURE_HOST") or " ".join(pip.get("trusted-host", "").split()),
        "HTTPS_PROXY": os.environ.get("HTTPS_PROXY") or os.environ.get("https_proxy") or pip.get("proxy"),
        "SSL_CERT_FILE": _certificates(pip),
        "CONDA_CHANNEL_ALIAS": os.environ.get("CONDA_CHANNEL_ALIAS") or _condarc_alias(),
    }
    return {name: value for name, value in found.items() if value}


def _certificates(pip: dict[str, str]) -> str | None:
    """The system's bundle comes last: uv would use its own roots, and miss a company's CA."""
    named = [*(os.environ.get(name) for name in _CERTIFICATE_VARIABLES), pip.get("cert")]
    system = ssl.get_default_verify_paths().cafile
    return next((path for path in (*named, system) if path and Path(path).is_file()), None)


def _pip_settings() -> dict[str, str]:
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    folders = [Path("/etc"), Path.home() / ".pip", platformdirs.user_config_path("pip", appauthor=False, roaming=True)]
    paths = [*(folder / name for folder in folders), Path(os.environ.get("PIP_CONFIG_FILE", ""))]
    settings: dict[str, str] = {}
    for path in filter(Path.is_file, paths):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read_string(read_text(path))
        except configparser.Error:
            continue
        for section in filter(parser.has_section, ("global", "install")):
            settings |= {key.replace("_", "-"): value for key, value in parser.items(section)}
    from_variables = {k[4:].lower().replace("_", "-"): v for k, v in os.environ.items() if k.startswith("PIP_") and v}
    return settings | from_variables


def _condarc_alias() -> str | None:
    path = Path(os.environ.get("CONDARC") or Path.home() / ".condarc")
    settings = read_yaml(path) if path.is_file() else None
    return settings.get("channel_alias") if isinstance(settings, dict) else None
