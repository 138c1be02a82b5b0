"""Reading pip's settings from the places where pip itself looks."""

import configparser
import locale
import os
import sys
from pathlib import Path

from builder.system.files import read_bytes

_SECTIONS = ("global", "install")
"""A later section wins, in whichever file it stands."""


def pip_settings() -> dict[str, str]:
    """Returns the settings that count for an install, by the names of their options. A variable wins over any file."""
    parsed = [_parsed(path) for path in pip_files(sys.platform) if os.path.isfile(path)]
    settings: dict[str, str] = {}
    for section in _SECTIONS:
        in_section = {}
        for parser in parsed:
            if parser.has_section(section):
                in_section.update({_option_name(key): value for key, value in parser.items(section)})
        settings.update({name: value for name, value in in_section.items() if value})
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[_option_name(name.removeprefix("PIP_"))] = value
    return settings


def pip_files(system: str) -> list[Path]:
    """Returns the files that pip reads on this system, which is a value of `sys.platform`. A later one wins."""
    named = os.environ.get("PIP_CONFIG_FILE")
    if named == os.devnull:
        return []
    folders = _global_folders(system)
    if not (named and os.path.exists(named)):
        folders += _user_folders(system)
    # envbuild may have an environment to itself, as under pipx. The user's pip is then that of the active one.
    environments = [sys.prefix, os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")]
    folders += [Path(environment) for environment in environments if environment]

    name = "pip.ini" if system == "win32" else "pip.conf"
    files = [folder / name for folder in folders]
    if named:
        files.append(Path(named))
    return files


def _global_folders(system: str) -> list[Path]:
    if system == "win32":
        return [Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
    if system == "darwin":
        return [Path("/opt/homebrew/share/pip"), Path("/Library/Application Support/pip")]
    shared = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    return [*(Path(folder, "pip") for folder in shared.split(os.pathsep)), Path("/etc")]


def _user_folders(system: str) -> list[Path]:
    """Returns the legacy folder, and then the present one."""
    home = Path(os.path.expanduser("~"))
    if system == "win32":
        return [home / "pip", Path(os.environ.get("APPDATA") or home / "AppData/Roaming", "pip")]
    if system == "darwin":
        native = home / "Library/Application Support/pip"
        return [home / ".pip", native if os.path.isdir(native) else home / ".config/pip"]
    return [home / ".pip", Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "pip")]


def _parsed(path: Path) -> configparser.RawConfigParser:
    """Parses a configuration file, which pip keeps in the locale's encoding. One that is malformed counts as empty."""
    text = read_bytes(path).decode(locale.getpreferredencoding(), errors="replace")
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text.removeprefix("\ufeff"))
    except configparser.Error:
        return configparser.RawConfigParser()
    return parser


def _option_name(key: str) -> str:
    return key.lower().replace("_", "-").removeprefix("--")
