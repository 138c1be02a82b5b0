"""Pipenv's Pipfile and Pipfile.lock, which describe a package in the same way."""

import re
from pathlib import Path

from builder.requirements.formats.lines import Line, index_options, unnumbered
from builder.requirements.needs import Needs
from builder.system.files import TomlTable, read_json, read_toml

_MARKER_KEYS = (
    "os_name",
    "platform_machine",
    "platform_system",
    "python_full_version",
    "python_version",
    "sys_platform",
)


def read_pipfile(path: Path, needs: Needs) -> list[Line]:
    """Sets the Python in `needs`, and returns the packages as the lines of a requirements file."""
    if path.suffix.lower() == ".lock":
        document = read_json(path)
        settings = document.get("_meta", {})
        sources = settings.get("sources", [])
        packages = document.get("default", {})
    else:
        settings = read_toml(path)
        sources = settings.get("source", [])
        packages = settings.get("packages", {})
    requires = settings.get("requires", {})
    python = str(requires.get("python_full_version") or requires.get("python_version") or "")
    if packages and re.fullmatch(r"\d+\.\d+(\.\d+)?", python):
        needs.python = python
    lines = index_options(source["url"] for source in sources)
    lines += [_line(name, entry) for name, entry in packages.items()]
    return unnumbered(line for line in lines if line)


def _line(name: str, entry: str | TomlTable) -> str:
    details = entry if isinstance(entry, dict) else {"version": entry}
    is_local_file = "file" in details and "://" not in details["file"]
    if "path" in details or is_local_file:
        return f"-e {details.get('path') or details['file']}"
    line = name
    if details.get("extras"):
        line += f"[{','.join(details['extras'])}]"
    line += _version_or_address(details)
    if marker := _marker(details):
        line += f" ; {marker}"
    return line


def _version_or_address(details: TomlTable) -> str:
    if "git" in details:
        return f" @ {_git_address(details)}"
    if "file" in details:
        return f" @ {details['file']}"
    version: str = details.get("version", "*").strip()
    if version == "*":
        return ""
    return f"=={version}" if version[:1].isdigit() else version


def _git_address(details: TomlTable) -> str:
    address = f"git+{details['git'].removeprefix('git+')}"
    if "ref" in details:
        address += f"@{details['ref']}"
    if "subdirectory" in details:
        address += f"#subdirectory={details['subdirectory']}"
    return address


def _marker(details: TomlTable) -> str:
    """Returns the entry's marker. Pipenv takes a whole marker, and also single tests under keys of their own."""
    tests = [f"{key} {details[key]}" for key in _MARKER_KEYS if key in details]
    if details.get("markers"):
        tests.append(f"({details['markers']})")
    return " and ".join(tests)
