"""The user's pip, uv and conda settings, as the variables that uv and the installer read."""

import configparser
import os
import ssl
import sys
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from builder.system import url_variables
from builder.system.files import read_text, read_yaml

_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_PIP_SECTIONS = ("global", "install")


def download_variables(index_url: str | None = None, extra_index_urls: tuple[str, ...] = ()) -> dict[str, str]:
    """Returns the variables that have a value. The arguments come from a requirements file, and win as in pip."""
    pip = _pip_settings()
    variables = {
        "UV_DEFAULT_INDEX": _default_index(index_url, pip),
        "UV_EXTRA_INDEX_URL": " ".join(_extra_indexes(extra_index_urls, pip)),
        "UV_INSECURE_HOST": _first_variable("UV_INSECURE_HOST") or " ".join(pip.get("trusted-host", "").split()),
        "HTTPS_PROXY": _first_variable("HTTPS_PROXY", "https_proxy") or pip.get("proxy"),
        "SSL_CERT_FILE": _certificates(pip),
        "CONDA_CHANNEL_ALIAS": _first_variable("CONDA_CHANNEL_ALIAS") or _condarc_alias(),
    }
    return {name: value for name, value in variables.items() if value}


def _first_variable(*names: str) -> str | None:
    """Returns the value of the first of these variables that has one."""
    for name in names:
        if value := os.environ.get(name):
            return value
    return None


def _default_index(from_requirements: str | None, pip: Mapping[str, str]) -> str | None:
    projects_own = url_variables.expanded(from_requirements or "")
    return projects_own or _first_variable("UV_DEFAULT_INDEX", "UV_INDEX_URL") or pip.get("index-url")


def _extra_indexes(from_requirements: tuple[str, ...], pip: Mapping[str, str]) -> list[str]:
    projects_own = [url_variables.expanded(url) for url in from_requirements]
    from_settings = _first_variable("UV_EXTRA_INDEX_URL") or pip.get("extra-index-url", "")
    return [*projects_own, *from_settings.split()]


def _certificates(pip: Mapping[str, str]) -> str | None:
    """Returns the first CA bundle that exists."""
    paths = [os.environ.get(name) for name in _CERTIFICATE_VARIABLES]
    paths.append(pip.get("cert"))
    # Without the system's bundle, uv would use its own roots and miss a company's CA.
    paths.append(ssl.get_default_verify_paths().cafile)
    for path in paths:
        if path and Path(path).is_file():
            return path
    return None


def _pip_settings() -> dict[str, str]:
    """Returns pip's settings by the names of its options. A later file wins, and a variable wins over every file."""
    settings: dict[str, str] = {}
    for path in _pip_files():
        settings |= _read_pip_file(path)
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[_option_name(name.removeprefix("PIP_"))] = value
    return settings


def _pip_files() -> list[Path]:
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    folders = [Path("/etc"), Path.home() / ".pip", platformdirs.user_config_path("pip", appauthor=False, roaming=True)]
    paths = [folder / name for folder in folders]
    if named := os.environ.get("PIP_CONFIG_FILE"):
        paths.append(Path(named))
    return [path for path in paths if path.is_file()]


def _read_pip_file(path: Path) -> dict[str, str]:
    """Returns the settings that count for an install. A file that cannot be parsed has none."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(read_text(path))
    except configparser.Error:
        return {}
    settings = {}
    for section in _PIP_SECTIONS:
        if parser.has_section(section):
            for key, value in parser.items(section):
                settings[_option_name(key)] = value
    return settings


def _option_name(key: str) -> str:
    return key.lower().replace("_", "-")


def _condarc_alias() -> str | None:
    path = Path(os.environ.get("CONDARC") or Path.home() / ".condarc")
    if not path.is_file():
        return None
    settings = read_yaml(path)
    return settings.get("channel_alias") if isinstance(settings, dict) else None
