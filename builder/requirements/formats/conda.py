"""conda's environment.yml."""

import re
from pathlib import Path

from builder.model.errors import InputError
from builder.model.variables import VARIABLE_NAME
from builder.model.wording import some_of
from builder.requirements.formats.lines import Line, within_the_limit, without_comment
from builder.requirements.needs import Needs
from builder.requirements.syntax import LONGEST_QUOTE, parse_range
from builder.system.files import read_text, read_yaml

_SPEC = re.compile(r"(?:[\w./-]+::)?(?P<name>[\w.-]+)(?P<versions>[ <>=!~].*)?")
_ONE_VERSION = re.compile(r"(?P<operator>==?)?(?P<version>\d[\w.*!+]*)")
_SPACE_IN_VERSIONS = re.compile(r"(?<=[<>=,|]) | (?=[<>=!~,|])")
_BUILD = re.compile(r"(?<=[\w*])[= ].*")
_NUMBERED_RELEASE = re.compile(r"==(?P<series>(?:\d+\.)*)(?P<last>\d{1,9})(?:\.\*)?")
_MOST_RELEASES_SPANNED = 100
_MOST_NAMES_SHOWN = 8
_NOTHING = ("", "~", "null")
"""YAML's ways to write an empty value, which are read as text like every other."""


def read_environment(path: Path, needs: Needs) -> list[Line]:
    """Adds conda's own packages and the variables to `needs`, and returns the lines of the `pip:` section."""
    document = read_yaml(path)
    entries = document.get("dependencies") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise InputError(f"{path} has no `dependencies` list.", "Write it with `conda env export`.")
    _read_variables(document.get("variables"), path, needs)
    line_numbers = _line_numbers(path)

    def numbered(item: object) -> Line:
        return Line(line_numbers.get(str(item), 1), str(item))

    for_pip = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("pip"), list):
            for_pip += [numbered(item) for item in entry["pip"] if item not in _NOTHING]
        elif not (isinstance(entry, dict) and entry.get("pip") in _NOTHING):
            line = numbered(entry)
            _read_dependency(line.text, line.place_in(path), needs)
    return for_pip


def _read_variables(variables: object, path: Path, needs: Needs) -> None:
    if not variables or variables in _NOTHING:
        return
    if not isinstance(variables, dict):
        raise InputError(f"{path}: `variables` holds no names with values.", "Write each on a line, as NAME: value.")
    for name, value in variables.items():
        if not (VARIABLE_NAME.fullmatch(name) and isinstance(value, str)) or "\0" in value:
            raise InputError(f"{path}: {name[:LONGEST_QUOTE]!r} is not a variable.", "Write it as NAME: value.")
    needs.variables = variables
    names = some_of(list(variables), most=_MOST_NAMES_SHOWN)
    needs.notes.append(f"{path} sets {names} for trials and `exec`. No lock or image holds the values.")


def _read_dependency(text: str, where: str, needs: Needs) -> None:
    text = " ".join(within_the_limit(text, where).split())
    spec = _SPEC.fullmatch(text)
    if not spec:
        raise InputError(f"{where}: {text[:LONGEST_QUOTE]!r} is not a conda dependency.", "Write it as name=version.")
    versions = _BUILD.sub("", _SPACE_IN_VERSIONS.sub("", (spec["versions"] or "").strip()))
    alternatives = [_specifier(alternative, where) for alternative in versions.split("|")]
    specifier = _one_range(alternatives)
    if specifier is None:
        specifier = alternatives[-1]
        needs.notes.append(f"{where}: pip has no range for {versions}; taking {spec['name']}{specifier}.")
    needs.add_conda(spec["name"], specifier, where)


def _specifier(versions: str, where: str) -> str:
    """Converts conda's notation for versions to pip's."""
    clauses = [_clause(clause) for clause in versions.split(",") if clause not in ("*", "=*")]
    return str(parse_range(",".join(clauses), where))


def _clause(clause: str) -> str:
    found = _ONE_VERSION.fullmatch(clause)
    if not found:
        return clause
    version = found["version"]
    if version.endswith("*"):
        return f"=={version.rstrip('.*')}.*"
    # conda's single `=` matches every later part of the version.
    has_patch = version.count(".") >= 2
    return f"=={version}" if found["operator"] == "==" or has_patch else f"=={version}.*"


def _one_range(alternatives: list[str]) -> str | None:
    """Returns the range that allows just these alternatives. pip has no "or", so they must be of one series."""
    if len(set(alternatives)) == 1:
        return alternatives[0]
    releases = [found for each in alternatives if (found := _NUMBERED_RELEASE.fullmatch(each))]
    if len(releases) < len(alternatives) or len({release["series"] for release in releases}) > 1:
        return None
    series = releases[0]["series"]
    allowed = {int(release["last"]) for release in releases}
    spanned = range(min(allowed), max(allowed) + 1)
    if len(spanned) > _MOST_RELEASES_SPANNED:
        return None
    gaps = [f"!={series}{number}.*" for number in spanned if number not in allowed]
    return ",".join([f">={series}{spanned.start}", f"<{series}{spanned.stop}", *gaps])


def _line_numbers(path: Path) -> dict[str, int]:
    """Returns the first line of each item in the file's lists."""
    numbers: dict[str, int] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        item = without_comment(line)
        if item.startswith(("- ", "-\t")):
            numbers.setdefault(item[1:].strip().strip("\"'"), number)
    return numbers
