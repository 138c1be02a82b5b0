"""setuptools' setup.cfg."""

import configparser
from pathlib import Path

from builder.model.errors import InputError
from builder.project.formats.lines import without_comment, without_padding
from builder.project.formats.package_file import PackageFile
from builder.project.formats.pyproject import folders_of_package_dir
from builder.system.files import NO_BREAK_SPACE, read_text


def read_setup_cfg(path: Path) -> PackageFile:
    parser = _parse(path)
    metadata = _section(parser, "metadata")
    options = _section(parser, "options")
    code_folders = folders_of_package_dir(_table(options.get("package_dir", "")))
    code_folders += _items(_section(parser, "options.packages.find").get("where", ""))
    extras = _section(parser, "options.extras_require")
    return PackageFile(
        path,
        describes_package="name" in metadata or bool(options),
        name=metadata.get("name"),
        version=metadata.get("version"),
        code_folders=code_folders,
        python_range=options.get("python_requires", "").strip("\"'"),
        requirements=_requirements(options.get("install_requires", "")),
        extras={name: _requirements(value) for name, value in extras.items()},
    )


def _parse(path: Path) -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(without_padding(read_text(path)).replace(NO_BREAK_SPACE, " "), str(path))
    except configparser.Error as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path} is not a valid setup.cfg: {reason}", "Correct that line.") from None
    return parser


def _section(parser: configparser.RawConfigParser, name: str) -> dict[str, str]:
    if not parser.has_section(name):
        return {}
    return {key.replace("-", "_"): value for key, value in parser.items(name)}


def _requirements(value: str) -> list[str]:
    if value.strip().startswith("file:"):
        files = value.strip().removeprefix("file:").split(",")
        return [f"-r {file.strip()}" for file in files]
    if "\n" not in value:  # On one line, setuptools separates them with semicolons.
        return _items(value.replace(";", "\n"))
    return _items(value)


def _table(value: str) -> dict[str, str]:
    table = {}
    for item in _items(value):
        key, _, text = item.partition("=")
        table[key.strip()] = text.strip()
    return table


def _items(value: str) -> list[str]:
    lines = [without_comment(line) for line in value.split("\n")]
    return [line for line in lines if line]
