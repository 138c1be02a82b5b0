"""conda's environment.yml."""

import re
from pathlib import Path

from builder.model.errors import InputError
from builder.project.needs import Needs, parse_range
from builder.system.files import read_text, read_yaml

_SPEC = re.compile(r"(?:[\w./-]+::)?([\w.-]+)\s*(?:(==?|\s)\s*(\d[\w.*!+]*)(?:[= ]\S+)?|([<>!~][^|]*))?")
_LIST_ITEM = re.compile(r"\s*-\s+[\"']?(.*?)[\"']?(?:\s+#.*)?\s*")


def read_environment(path: Path, needs: Needs) -> list[tuple[int, str]]:
    """Adds conda's own packages to `needs`, and returns the lines of the `pip:` section."""
    document = read_yaml(path)
    entries = document.get("dependencies") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise InputError(f"{path} has no `dependencies` list.", "Write it with `conda env export`.")
    line_numbers = _line_numbers(path)
    for_pip = []
    for entry in entries:
        where = f"{path}:{line_numbers.get(str(entry), 1)}"
        if isinstance(entry, dict) and isinstance(entry.get("pip"), list):
            for_pip += [(line_numbers.get(str(line), 1), str(line)) for line in entry["pip"]]
        elif isinstance(entry, str) and (spec := _SPEC.fullmatch(entry.strip())):
            needs.add_conda(spec[1], _specifier(spec, where), where)
        else:
            raise InputError(f"{where}: {str(entry)[:80]!r} is not a conda dependency.", "Write it as name=version.")
    return for_pip


def _specifier(spec: re.Match[str], where: str) -> str:
    _, operator, version, ranged = spec.groups("")
    if not version:
        return str(parse_range(ranged, where))
    # conda's single `=` matches every later part of the version.
    if operator != "==" and version.count(".") < 2 and not version.endswith("*"):
        return f"=={version}.*"
    return f"=={version}"


def _line_numbers(path: Path) -> dict[str, int]:
    """Returns the first line of each item in the file's lists."""
    numbers: dict[str, int] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if item := _LIST_ITEM.fullmatch(line):
            numbers.setdefault(item[1], number)
    return numbers
