"""Pipenv's Pipfile and Pipfile.lock, which describe a package in the same way."""

import re
from pathlib import Path
from typing import Any

from builder.project.formats.tool_locks import index_option
from builder.project.needs import Needs
from builder.system.files import read_json, read_toml

_MARKER_KEYS = (
    "os_name",
    "platform_machine",
    "platform_system",
    "python_full_version",
    "python_version",
    "sys_platform",
)


def read_pipfile(path: Path, needs: Needs) -> list[tuple[int, str]]:
    """Sets the Python in `needs`, and returns the packages as the lines of a requirements file."""
    if path.suffix.lower() == ".lock":
        document = read_json(path)
        settings = document.get("_meta", {})
        sources, packages = settings.get("sources", []), document.get("default", {})
    else:
        settings = read_toml(path)
        sources, packages = settings.get("source", []), settings.get("packages", {})
    requires = settings.get("requires", {})
    python = str(requires.get("python_full_version") or requires.get("python_version") or "")
    if packages and re.fullmatch(r"\d+\.\d+(\.\d+)?", python):
        needs.python = python
    lines = [index_option(source["url"]) for source in sources]
    lines += [_line(name, entry) for name, entry in packages.items()]
    return [(0, line) for line in lines if line]


def _line(name: str, entry: Any) -> str:
    details = entry if isinstance(entry, dict) else {"version": entry}
    if "path" in details or "://" not in details.get("file", "://"):
        return f"-e {details.get('path') or details['file']}"
    line = f"{name}[{','.join(details['extras'])}]" if details.get("extras") else name
    version = details.get("version", "*").strip()
    if "git" in details:
        line += f" @ git+{details['git'].removeprefix('git+')}"
        if "ref" in details:
            line += f"@{details['ref']}"
        if "subdirectory" in details:
            line += f"#subdirectory={details['subdirectory']}"
    elif "file" in details:
        line += f" @ {details['file']}"
    elif version[:1].isdigit():
        line += f"=={version}"
    elif version != "*":
        line += version
    markers = [f"{key} {details[key]}" for key in _MARKER_KEYS if key in details]
    if details.get("markers"):
        markers.append(f"({details['markers']})")
    return f"{line} ; {' and '.join(markers)}" if markers else line
