"""Reading what conda's files say about conda-forge's address and the network."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from builder.redaction import url_variables
from builder.system.files import read_yaml

_CHANNEL = "conda-forge"


@dataclass(frozen=True)
class CondaSettings:
    mirror: str | None
    """The address below which the folder `conda-forge` lies."""
    certificates: str | None
    """conda's `ssl_verify`: the path of a CA bundle, or `true` or `false`."""


def conda_settings() -> CondaSettings:
    listed = custom = alias = certificates = None
    for path in _conda_files(sys.platform):
        settings = read_yaml(path)
        if not isinstance(settings, dict):
            continue
        listed = _listed_mirror(settings.get("channels")) or listed
        custom_channels = settings.get("custom_channels")
        if isinstance(custom_channels, dict):
            custom = _expanded_text(custom_channels.get(_CHANNEL)) or custom
        alias = _expanded_text(settings.get("channel_alias")) or alias
        certificates = _expanded_text(settings.get("ssl_verify")) or certificates
    return CondaSettings(custom or listed or alias, certificates)


def _conda_files(system: str) -> list[Path]:
    """Returns the files that conda reads on this system, which is a value of `sys.platform`. A later one wins."""
    home = Path(os.path.expanduser("~"))
    if system == "win32":
        folders = [Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "conda")]
    else:
        folders = [Path("/etc/conda"), Path("/var/lib/conda")]
    if program := os.environ.get("CONDA_EXE"):
        folders.append(Path(program).parent.parent)
    if own := os.environ.get("XDG_CONFIG_HOME"):
        folders.append(Path(own, "conda"))
    folders += [home / ".config/conda", home / ".conda"]

    files = []
    for folder in folders:
        files += _files_in(folder)
    files.append(home / ".condarc")
    if active := os.environ.get("CONDA_PREFIX"):
        files += _files_in(Path(active))
    if named := os.environ.get("CONDARC"):
        files.append(Path(named))
    return [path for path in files if os.path.isfile(path)]


def _files_in(folder: Path) -> list[Path]:
    files = [folder / ".condarc", folder / "condarc"]
    if os.path.isdir(folder / "condarc.d"):
        files += sorted((folder / "condarc.d").glob("*.y*ml"))
    return files


def _listed_mirror(channels: object) -> str | None:
    """Returns the mirror among the `channels`. Some mirrors have their users list conda-forge by its whole address."""
    if not isinstance(channels, list):
        return None
    for channel in channels:
        mirror, _, name = (_expanded_text(channel) or "").rstrip("/").rpartition("/")
        if name == _CHANNEL and "://" in mirror:
            return mirror
    return None


def _expanded_text(value: object) -> str | None:
    return url_variables.expanded(value) if isinstance(value, str) else None
