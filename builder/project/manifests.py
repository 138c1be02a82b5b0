"""Structured lists of packages: environment.yml, pyproject.toml, a PEP 723 block and the active environment."""

import json
import os
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import tomli
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from builder.errors import InputError
from builder.files import NO_BREAK_SPACE, read_text, read_yaml
from builder.project.needs import Needs

_CONDA_SPEC = re.compile(r"(?:[\w./-]+::)?([\w.-]+)\s*(?:(==?|\s)\s*(\d[\w.*!+]*)(?:[= ]\S+)?|([<>!~][^|]*))?")
_SCRIPT_BLOCK = re.compile(r"^# /// script\s*\n((?:#(?: .*)?\n)*?)# ///\s*$", re.MULTILINE)


def read_environment(path: Path, needs: Needs) -> list[tuple[int, str]]:
    """Returns the lines of its `pip:` section, which are a requirements file."""
    document, lines = read_yaml(path), read_text(path).split("\n")
    entries = document.get("dependencies") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise InputError(f"{path} has no `dependencies` list.", "Write it with `conda env export`.")

    def line_of(entry: object) -> int:
        return next((number for number, line in enumerate(lines, 1) if str(entry) in line), 1)

    for_pip = []
    for entry in entries:
        where = f"{path}:{line_of(entry)}"
        if isinstance(entry, dict) and isinstance(entry.get("pip"), list):
            for_pip += [(line_of(line), str(line)) for line in entry["pip"]]
        elif isinstance(entry, str) and (spec := _CONDA_SPEC.fullmatch(entry.strip())):
            name, operator, version, ranged = spec.groups("")
            # conda's single `=` matches every later part of the version.
            fuzzy = operator != "==" and version.count(".") < 2 and not version.endswith("*")
            specifier = f"=={version}{'.*' * fuzzy}" if version else str(_specifiers(ranged, where))
            needs.add_conda(name, specifier, where)
        else:
            raise InputError(f"{where}: {str(entry)[:80]!r} is not a conda dependency.", "Write it as name=version.")
    return for_pip


def read_pyproject(path: Path, needs: Needs, extras: Sequence[str] = ()) -> None:
    document = _toml(read_text(path), path)
    if "poetry" in document.get("tool", {}) and "dependencies" not in document.get("project", {}):
        raise InputError(f"{path} lists its packages for Poetry.", "Pass the output of `poetry export` with -r.")
    _add_project(document.get("project", {}), path, needs, extras)


def read_script_block(script: Path) -> Needs | None:
    found = _SCRIPT_BLOCK.search(read_text(script)) if script.suffix == ".py" else None
    if not found:
        return None
    needs = Needs(f"the script block in {script.name}")
    _add_project(_toml(re.sub(r"(?m)^# ?", "", found[1]), script), script, needs, ())
    return needs


def active_prefix() -> Path | None:
    prefix = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    return Path(prefix) if prefix else None


def site_packages(prefix: Path) -> list[Path]:
    found = [*prefix.glob("lib/python3*/site-packages"), *prefix.glob("Lib/site-packages")]
    return sorted({path.resolve() for path in found})


def read_active_environment() -> Needs | None:
    """None unless it holds TensorFlow. It is read from its files, so nothing in it runs."""
    if not (prefix := active_prefix()):
        return None
    needs = Needs(f"the active environment ({prefix})")
    for distribution in metadata.distributions(path=list(map(str, site_packages(prefix)))):
        if name := distribution.metadata["Name"]:
            _add_installed(name, distribution, needs)
    for record in prefix.glob("conda-meta/*-*-*.json"):
        name, version, _ = record.stem.rsplit("-", 2)
        if name in ("python", "cudatoolkit", "cuda-version", "cudnn"):
            needs.add_conda(name, f"=={version}", str(record))
    if (prefix / "pyvenv.cfg").is_file():
        found = re.search(r"(?m)^version(?:_info)? *= *(\d+\.\d+(\.\d+)?)", read_text(prefix / "pyvenv.cfg"))
        needs.python = found[1] if found else None
    return needs if needs.tensorflow is not None else None


def _add_installed(name: str, distribution: metadata.Distribution, needs: Needs) -> None:
    direct = json.loads(distribution.read_text("direct_url.json") or "{}")
    if "vcs_info" in direct:
        needs.add(f"{name} @ git+{direct['url']}@{direct['vcs_info']['commit_id']}", needs.origin)
    elif (distribution.read_text("INSTALLER") or "").strip() == "conda":
        needs.add_conda(name, f"=={distribution.version}", needs.origin)
    elif "dir_info" in direct or name == "envbuild":
        needs.left_out.append(name)
    else:
        needs.add(f"{name}=={distribution.version}", needs.origin)


def _add_project(table: Any, path: Path, needs: Needs, extras: Sequence[str]) -> None:
    try:
        optional = table.get("optional-dependencies", {})
        lines = table.get("dependencies", []) + [line for extra in extras for line in optional.get(extra, [])]
        needs.python_range = _specifiers(table.get("requires-python", ""), str(path))
        for line in lines:
            needs.add(line.strip(), str(path))
    except (AttributeError, TypeError):
        raise InputError(f"{path}: `dependencies` must be a list of strings.", 'Write it as ["name==1.0"].') from None


def _specifiers(text: str, where: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        raise InputError(f"{where}: {text!r} is not a range of versions.", "Write it as >=1.2,<2.") from None


def _toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text.replace(NO_BREAK_SPACE, " "))
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "Mend that line.") from None
