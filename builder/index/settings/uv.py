"""Reading what the user's uv.toml says about indexes and the network.

uv is never left to read that file. Its other settings would change what a project locks to, and it is not there for
an install in a Docker engine.
"""

import os
import re
import sys
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec

from builder.model.errors import InputError
from builder.system.files import read_toml

NO_INDEX = "ENVBUILD_NO_INDEX"
"""envbuild's own variable for the setting `no-index`, for which uv has none."""
_NAMED_INDEX = re.compile(r"([\w.-]+)=(.+)")


class _Index(msgspec.Struct):
    url: str
    name: str = ""
    default: bool = False
    explicit: bool = False
    format: str = "simple"


class _Table(msgspec.Struct, rename="kebab"):
    index: tuple[_Index, ...] = ()
    index_url: str = ""
    extra_index_url: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    index_strategy: str = ""
    keyring_provider: str = ""
    allow_insecure_host: tuple[str, ...] = ()
    http_proxy: str = ""
    https_proxy: str = ""
    no_proxy: tuple[str, ...] = ()
    pip: "_Table | None" = None


def uv_settings() -> dict[str, str]:
    """Returns the settings of uv's files, by the names of the variables that have the same effect."""
    settings: dict[str, str] = {}
    for path in uv_files(sys.platform):
        table = _read(path)
        for part in (table, table.pip):
            if part:
                _add_settings(part, settings)
    return settings


def uv_files(system: str) -> list[Path]:
    """Returns the files that uv reads on this system, which is a value of `sys.platform`. A later one wins."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        return [Path(named)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    home = Path(os.path.expanduser("~"))
    if system == "win32":
        system_folders = [os.environ.get("PROGRAMDATA", "C:/ProgramData")]
        user_folder = os.environ.get("APPDATA") or home / "AppData/Roaming"
    else:
        system_folders = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep), "/etc"]
        user_folder = os.environ.get("XDG_CONFIG_HOME") or home / ".config"
    system_files = [
        Path(folder, "uv/uv.toml") for folder in system_folders if os.path.isfile(Path(folder, "uv/uv.toml"))
    ]
    return [path for path in [*system_files[:1], Path(user_folder, "uv/uv.toml")] if os.path.isfile(path)]


def address_of(index: str) -> str:
    """Returns the address of an index that a variable of uv's gives, which may have a `name=` before it."""
    named = _NAMED_INDEX.fullmatch(index)
    return _with_login(named[2], named[1]) if named else index


def _read(path: Path) -> _Table:
    try:
        return msgspec.convert(read_toml(path), _Table)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a valid uv.toml: {error}.", "Correct that setting.") from None


def _add_settings(table: _Table, settings: dict[str, str]) -> None:
    """Adds a table to the settings. A single value replaces the earlier one, and a list goes before the earlier one."""
    defaults, others, flat = [], [], []
    for index in table.index:
        address = _with_login(index.url, index.name)
        if index.explicit:  # It serves only the packages that a uv project ties to it.
            continue
        if index.format == "flat":
            flat.append(address)
        elif index.default:
            defaults.append(address)
        else:
            others.append(address)

    single_values = {
        "UV_DEFAULT_INDEX": defaults[0] if defaults else table.index_url,
        NO_INDEX: "1" if table.no_index else "",
        "UV_INDEX_STRATEGY": table.index_strategy,
        "UV_KEYRING_PROVIDER": table.keyring_provider,
        "HTTP_PROXY": table.http_proxy,
        "HTTPS_PROXY": table.https_proxy,
    }
    settings.update({name: value for name, value in single_values.items() if value})
    lists = [
        ("UV_INDEX", " ", [*others, *table.extra_index_url]),
        ("UV_FIND_LINKS", ",", [*flat, *table.find_links]),
        ("UV_INSECURE_HOST", " ", list(table.allow_insecure_host)),
        ("NO_PROXY", ",", list(table.no_proxy)),
    ]
    for name, separator, values in lists:
        if values:
            earlier = [settings[name]] if name in settings else []
            settings[name] = separator.join([*values, *earlier])


def _with_login(url: str, name: str) -> str:
    """Puts the login that uv's variables hold for the index of this name into its address."""
    prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
    user = os.environ.get(f"{prefix}_USERNAME", "")
    password = os.environ.get(f"{prefix}_PASSWORD", "")
    if not (user or password):
        return url
    address = urlsplit(url)
    host = address.netloc.rpartition("@")[2]
    login = f"{quote(user, safe='') or address.username or ''}:{quote(password, safe='')}"
    return address._replace(netloc=f"{login}@{host}").geturl()
