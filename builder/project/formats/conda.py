"""conda's environment.yml."""

import re
from pathlib import Path

from builder.model.errors import InputError
from builder.project.formats.lines import Line
from builder.project.needs import Needs
from builder.project.requirement_syntax import LONGEST_QUOTE, parse_range
from builder.system.files import read_text, read_yaml

_SPEC = re.compile(
    r"""(?:[\w./-]+::)?  # the channel
    (?P<name>[\w.-]+)\s*
    (?:
        (?P<operator>==?|\s)\s*(?P<version>\d[\w.*!+]*)(?:[= ]\S+)?  # one version, and perhaps its build
        | (?P<range>[<>!~][^|]*)
    )?""",
    re.VERBOSE,
)
_LIST_ITEM = re.compile(r"\s*-\s+[\"']?(.*?)[\"']?(?:\s+#.*)?\s*")


def read_environment(path: Path, needs: Needs) -> list[Line]:
    """Adds conda's own packages to `needs`, and returns the lines of the `pip:` section."""
    document = read_yaml(path)
    entries = document.get("dependencies") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise InputError(f"{path} has no `dependencies` list.", "Write it with `conda env export`.")
    line_numbers = _line_numbers(path)

    def numbered(item: object) -> Line:
        return Line(line_numbers.get(str(item), 1), str(item))

    for_pip = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("pip"), list):
            for_pip += [numbered(item) for item in entry["pip"]]
            continue
        line = numbered(entry)
        where = line.place_in(path)
        spec = _SPEC.fullmatch(line.text.strip())
        if not spec:
            quote = line.text[:LONGEST_QUOTE]
            raise InputError(f"{where}: {quote!r} is not a conda dependency.", "Write it as name=version.")
        needs.add_conda(spec["name"], _specifier(spec, where), where)
    return for_pip


def _specifier(spec: re.Match[str], where: str) -> str:
    """Returns conda's way of writing versions in pip's."""
    version = spec["version"]
    if not version:
        return str(parse_range(spec["range"] or "", where))
    # conda's single `=` matches every later part of the version.
    has_patch = version.count(".") >= 2
    if spec["operator"] == "==" or has_patch or version.endswith("*"):
        return f"=={version}"
    return f"=={version}.*"


def _line_numbers(path: Path) -> dict[str, int]:
    """Returns the first line of each item in the file's lists."""
    numbers: dict[str, int] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if item := _LIST_ITEM.fullmatch(line):
            numbers.setdefault(item[1], number)
    return numbers
