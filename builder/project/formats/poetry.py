"""Poetry's own tables in pyproject.toml. Poetry's core library translates its way of writing versions."""

import re
from typing import Any

from builder.project.formats.package_file import PackageFile


def add_tables(table: dict[str, Any], package: PackageFile) -> None:
    package.name = package.name or table.get("name")
    package.version = package.version or table.get("version")
    package.code_folders += [entry.get("from", ".") for entry in table.get("packages", [])]
    dependencies = dict(table.get("dependencies", {}))
    python = dependencies.pop("python", "*")
    package.python_range = package.python_range or python_range(python)
    if not package.requirements:  # Beside the standard's list, Poetry's table only adds details.
        package.requirements = _lines(dependencies, optional=False)
    if any(isinstance(entry, dict) and "source" in entry for entry in dependencies.values()):
        urls = [source["url"] for source in table.get("source", []) if "url" in source]
        package.requirements += [f"--extra-index-url {url}" for url in urls]

    optional = _lines(dependencies, optional=True)
    for extra, names in table.get("extras", {}).items():
        package.extras[extra] = [line for line in optional if re.split(r"[\s\[]", line)[0] in names]
    package.extras.setdefault("optional", optional)
    for name, group in table.get("group", {}).items():
        package.extras.setdefault(name, _lines(group.get("dependencies", {}), optional=False))
    package.extras.setdefault("dev", _lines(table.get("dev-dependencies", {}), optional=False))


def python_range(constraint: str) -> str:
    """Returns Poetry's constraint on Python as a standard range. A bare 3.9 stands for any of its patches."""
    if re.fullmatch(r"\d+\.\d+", constraint):
        return f"=={constraint}.*"
    return _standard_range(constraint)


def _standard_range(constraint: str) -> str:
    """The standard has no "or", so alternatives become the one range that spans them."""
    from poetry.core.constraints.version import Version, VersionUnion, parse_constraint  # Slow to import.

    parsed = parse_constraint(constraint)
    if isinstance(parsed, Version):
        return f"=={parsed}"
    parts = parsed.ranges if isinstance(parsed, VersionUnion) and "||" in str(parsed) else []
    if not parts:
        return "" if parsed.is_any() else str(parsed)
    bounds = []
    if parts[0].min:
        bounds.append(f">={parts[0].min}" if parts[0].include_min else f">{parts[0].min}")
    if parts[-1].max:
        bounds.append(f"<={parts[-1].max}" if parts[-1].include_max else f"<{parts[-1].max}")
    return ",".join(bounds + re.findall(r"!=\s*[\w.*]+", constraint))


def _lines(dependencies: dict[str, Any], *, optional: bool) -> list[str]:
    lines = []
    for name, entries in dependencies.items():
        for entry in entries if isinstance(entries, list) else [entries]:
            details = entry if isinstance(entry, dict) else {"version": entry}
            if details.get("optional", False) == optional:
                lines.append(_line(name, details))
    return lines


def _line(name: str, details: dict[str, Any]) -> str:
    from poetry.core.factory import Factory  # Slow to import.

    if "path" in details:
        return f"-e {details['path']}"
    unversioned = {key: value for key, value in details.items() if key not in ("version", "optional", "source")}
    requirement, semicolon, marker = Factory.create_dependency(name, unversioned).to_pep_508().partition(" ; ")
    versions = _standard_range(details.get("version") or "*")
    return f"{requirement} {versions}".strip() + semicolon + marker
