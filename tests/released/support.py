"""The fixtures that earlier versions made, and the check of today's JSON against the releases'."""

import json
import shutil
from pathlib import Path

import pytest

RELEASE = Path(__file__).parent / "f2128bf"
"""The first release."""
FIRST_ANSWERS = Path(__file__).parent / "a1a9360"
SECOND_RELEASE = Path(__file__).parent / "eb7b970"
RELEASES = (RELEASE, SECOND_RELEASE)

ANY_KEY = "*"
JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def for_each_release(names_in):
    """Runs a test with each `release`, and with each `name` that the function finds in that release's folder."""
    cases = [(release, name) for release in RELEASES for name in names_in(release)]
    return pytest.mark.parametrize(("release", "name"), cases, ids=[f"{each.name}-{name}" for each, name in cases])


def copy_into(folder, source):
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))


def assert_has_released_fields(command, output):
    """Fails if the parsed --json output lacks a field of any release, or holds it with another type.

    The command is a key of json-fields.json, such as "build", "cache prune" or "error". New fields are allowed.
    An empty list or a null has no fields to check, so the fuller the output, the more this proves.
    """
    by_release = {release.name: read_json(release / "json-fields.json").get(command) for release in RELEASES}
    assert any(by_release.values()), f"No release has `{command}`."
    for release, fields in by_release.items():
        problems = _problems_in(output, "$", fields) if fields else []
        assert not problems, f"The JSON of `{command}` has changed since {release}:\n" + "\n".join(problems)
    assert output["schema"] == 1, f"The JSON of `{command}` has schema {output['schema']}."


def _problems_in(value, path, fields):
    released_types = fields[path].split(" or ")
    actual_type = JSON_TYPES[type(value)]
    is_whole_number = actual_type == "integer" and "number" in released_types
    if actual_type not in released_types and not is_whole_number:
        return [f"{path} is {actual_type}, and was {fields[path]}"]

    problems = []
    if isinstance(value, list):
        for item in value:
            problems += _problems_in(item, f"{path}[]", fields)
    if isinstance(value, dict):
        for name in _names_under(path, fields):
            if name == ANY_KEY:
                for item in value.values():
                    problems += _problems_in(item, f"{path}.{name}", fields)
            elif name in value:
                problems += _problems_in(value[name], f"{path}.{name}", fields)
            elif not fields[f"{path}.{name}"].endswith(" or absent"):
                problems.append(f"{path}.{name} is missing")
    return problems


def _names_under(path, fields):
    names = []
    for field in fields:
        parent, _, name = field.rpartition(".")
        if parent == path and not name.endswith("[]"):
            names.append(name)
    return names
