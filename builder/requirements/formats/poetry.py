"""Poetry's own tables in pyproject.toml. Poetry's core library translates its way of writing versions."""

import re

from builder.requirements.formats.lines import within_the_limit
from builder.requirements.formats.package_file import PackageFile
from builder.system.files import TomlTable

ANY_VERSION = "*"

_EXCLUDED_VERSION = re.compile(r"!=\s*[\w.*]+")


def add_tables(table: TomlTable, package: PackageFile) -> None:
    """Adds what [tool.poetry] says to what the standard's [project] table has said."""
    package.name = package.name or table.get("name")
    package.version = package.version or table.get("version")
    package.code_folders += [entry.get("from", ".") for entry in table.get("packages", [])]
    dependencies = dict(table.get("dependencies", {}))
    python = dependencies.pop("python", ANY_VERSION)
    package.python_range = package.python_range or python_range(python)
    if not package.requirements:  # Beside the standard's list, Poetry's table only adds details.
        package.requirements = _lines(dependencies, optional=False)
    if any(isinstance(entry, dict) and "source" in entry for entry in dependencies.values()):
        urls = [source["url"] for source in table.get("source", []) if "url" in source]
        package.requirements += [f"--extra-index-url {url}" for url in urls]
    _add_extras(table, _lines(dependencies, optional=True), package)


def _add_extras(table: TomlTable, optional_lines: list[str], package: PackageFile) -> None:
    """Adds Poetry's extras to the package. Its groups count as extras too, since a plain install leaves out both."""
    for extra, names in table.get("extras", {}).items():
        package.extras[extra] = [line for line in optional_lines if _name_in(line) in names]
    package.extras.setdefault("optional", optional_lines)
    for name, group in table.get("group", {}).items():
        package.extras.setdefault(name, _lines(group.get("dependencies", {}), optional=False))
    package.extras.setdefault("dev", _lines(table.get("dev-dependencies", {}), optional=False))


def _name_in(line: str) -> str:
    return re.split(r"[\s\[]", line)[0]


def python_range(constraint: str) -> str:
    """Returns Poetry's constraint on Python as a standard range. A bare 3.9 stands for any of its patches."""
    if re.fullmatch(r"\d+\.\d+", constraint):
        return f"=={constraint}.*"
    return _standard_range(constraint)


def _standard_range(constraint: str) -> str:
    """Converts a Poetry constraint to a standard range. That has no "or", so one range spans all alternatives."""
    from poetry.core.constraints.version import Version, VersionUnion, parse_constraint  # It is slow to import.

    parsed = parse_constraint(within_the_limit(constraint, "A version in Poetry's tables"))
    if isinstance(parsed, Version):
        return f"=={parsed}"
    if parsed.is_any():
        return ""
    if not isinstance(parsed, VersionUnion) or "||" not in str(parsed):
        return str(parsed)
    lowest = parsed.ranges[0]
    highest = parsed.ranges[-1]
    bounds = []
    if lowest.min:
        bounds.append(f">={lowest.min}" if lowest.include_min else f">{lowest.min}")
    if highest.max:
        bounds.append(f"<={highest.max}" if highest.include_max else f"<{highest.max}")
    return ",".join(bounds + _EXCLUDED_VERSION.findall(constraint))


def _lines(dependencies: TomlTable, *, optional: bool) -> list[str]:
    """Returns either the optional dependencies or the others. Each is a version, a table, or a list of tables."""
    lines = []
    for name, written in dependencies.items():
        alternatives = written if isinstance(written, list) else [written]
        for entry in alternatives:
            details = entry if isinstance(entry, dict) else {"version": entry}
            if details.get("optional", False) == optional:
                lines.append(_line(name, details))
    return lines


def _line(name: str, details: TomlTable) -> str:
    from poetry.core.factory import Factory  # It is slow to import.

    if "path" in details:
        return f"-e {details['path']}"
    unversioned = {key: value for key, value in details.items() if key not in ("version", "optional", "source")}
    standard_line = Factory.create_dependency(name, unversioned).to_pep_508()
    requirement, semicolon, marker = standard_line.partition(" ; ")
    versions = _standard_range(details.get("version") or ANY_VERSION)
    return f"{requirement} {versions}".strip() + semicolon + marker
