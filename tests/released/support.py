"""The fixtures that earlier versions made, and the check of today's JSON against the release's."""

import json
import shutil
from pathlib import Path

RELEASE = Path(__file__).parent / "f2128bf"
FIRST_ANSWERS = Path(__file__).parent / "a1a9360"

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


def copy_into(folder, source):
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))


def assert_has_released_fields(command, output):
    """Fails if the parsed --json output lacks a field of the release, or holds it with another type.

    The command is a key of json-fields.json, such as "build", "cache prune" or "error". New fields are allowed.
    An empty list or a null has no fields to check, so the fuller the output, the more this proves.
    """
    fields = read_json(RELEASE / "json-fields.json")[command]
    problems = _problems_in(output, "$", fields)
    assert not problems, f"The JSON of `{command}` has changed since the release:\n" + "\n".join(problems)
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
            else:
                problems.append(f"{path}.{name} is missing")
    return problems


def _names_under(path, fields):
    names = []
    for field in fields:
        parent, _, name = field.rpartition(".")
        if parent == path and not name.endswith("[]"):
            names.append(name)
    return names
