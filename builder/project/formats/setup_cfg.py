"""setuptools' setup.cfg."""

import configparser
import re
from pathlib import Path

from builder.model.errors import InputError
from builder.project.formats.package_file import PackageFile
from builder.project.formats.pyproject import folders_of_package_dir
from builder.system.files import NO_BREAK_SPACE, read_text


def read_setup_cfg(path: Path) -> PackageFile:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(read_text(path).replace(NO_BREAK_SPACE, " "), str(path))
    except configparser.Error as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path} is not a valid setup.cfg: {reason}", "Mend that line.") from None

    def section(name: str) -> dict[str, str]:
        items = parser.items(name) if parser.has_section(name) else []
        return {key.replace("-", "_"): value for key, value in items}

    metadata, options = section("metadata"), section("options")
    package_dir = {}
    for line in _items(options.get("package_dir", "")):
        name, _, folder = line.partition("=")
        package_dir[name.strip()] = folder.strip()
    return PackageFile(
        path,
        describes_package="name" in metadata or bool(options),
        name=metadata.get("name"),
        version=metadata.get("version"),
        code_folders=folders_of_package_dir(package_dir) + _items(section("options.packages.find").get("where", "")),
        python_range=options.get("python_requires", "").strip("\"'"),
        requirements=_requirements(options.get("install_requires", "")),
        extras={name: _requirements(value) for name, value in section("options.extras_require").items()},
    )


def _requirements(value: str) -> list[str]:
    if value.strip().startswith("file:"):
        return [f"-r {file.strip()}" for file in value.strip().removeprefix("file:").split(",")]
    if "\n" not in value:  # On one line, setuptools separates them with semicolons.
        return _items(value.replace(";", "\n"))
    return _items(value)


def _items(value: str) -> list[str]:
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in value.split("\n"))
    return [line for line in lines if line]
