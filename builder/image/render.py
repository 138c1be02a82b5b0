"""A Lock as the text files that a plain `docker build` turns into its image."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from builder.catalog.combinations import companions
from builder.model.formats.lock import lock_text, prefix_data
from builder.model.lock import LOCK_NAME, Lock, Package, requirements_text
from builder.model.versions import minor
from builder.store.installer import install_options, path_variables
from builder.system import resources, url_variables
from builder.system.files import read_text

DEFAULT_BASE = "debian:bookworm-slim"
LOCK_PATH = "/opt/envbuild/envbuild.lock"
STAGE_LABEL = "envbuild.build-stage"
CODE = "code"
_NEVER_CODE = [".git", "**/.envbuild", "**/__pycache__", "**/.venv", "**/.env*"]
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py", "Scripts/activate_this.py")


def render(lock: Lock, *, with_code: bool = False) -> dict[str, str]:
    """Text by file name. The same lock always gives the same bytes."""
    import jinja2  # Slow to import, and `run` renders nothing.

    prefixes = {role: p for role, p in (("cuda", lock.cuda), ("cudnn", lock.cudnn), ("python", lock.python)) if p}
    layers = _layers(lock)
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((resources.folder("templates") / "Dockerfile.j2").read_text(encoding="utf-8"))
    dockerfile = template.render(
        lock=lock,
        base=base_reference(lock),
        prefixes=list(prefixes),
        layers={name: " ".join(install_options(packages, lock)) for name, packages in layers.items()},
        hashed_bytecode=minor(lock.python.version) != "3.6",
        url_variables=url_variables.names_in(lock.sources),
        needs_git="gitpackages" in layers,
        paths=_paths(lock),
        variables=_assignments(lock.variables),
        labels=[f"org.opencontainers.image.{label}" for label in _assignments(_labels(lock))],
        stage_label=STAGE_LABEL,
        lock_path=LOCK_PATH,
        with_code=with_code,
    )
    context = {
        LOCK_NAME: lock_text(lock),
        "install_prefix.py": resources.PREFIX_INSTALLER.read_text(encoding="utf-8"),
        **{
            f"layers/{role}.json": json.dumps(prefix_data(prefix), indent=1) + "\n" for role, prefix in prefixes.items()
        },
        **{f"layers/{name}.txt": requirements_text(packages) for name, packages in layers.items()},
    }
    sent = [LOCK_NAME, "install_prefix.py", "layers", "company-ca.crt", CODE]
    return context | {
        "Dockerfile": dockerfile,
        ".dockerignore": "*\n" + "".join(f"!{name}\n" for name in sent),
        "requirements.txt": f"# {lock.environment}, for Linux on x86-64.\n"
        "# Install with: pip install --no-deps -r requirements.txt\n"
        + requirements_text([*lock.packages, *lock.cuda_wheels]),
        "devcontainer.json": _devcontainer(lock),
    }


def base_reference(lock: Lock) -> str:
    image = lock.base_image or DEFAULT_BASE
    return f"{image}@{lock.base_digest}" if lock.base_digest and "@" not in image else image


def readable_tag(lock: Lock) -> str:
    stack = f"cuda{lock.cuda.version}" if lock.cuda else "directml" if lock.target else "cpu"
    return f"tf{lock.tensorflow_package.version}-{stack}-py{minor(lock.python.version)}".replace("+", "_")


def code_files(project: Path, *, out: Path) -> dict[str, Path]:
    """The project's files by their name in the build context, less what its .dockerignore leaves out."""
    from docker.utils.build import exclude_paths

    ignore = project / ".dockerignore"
    lines = [line.strip() for line in read_text(ignore).splitlines()] if ignore.is_file() else []
    # The last pattern that matches decides, so no exception in the user's file brings these back.
    patterns = [*(line for line in lines if line and not line.startswith("#")), *_NEVER_CODE]
    paths = (project / name for name in sorted(exclude_paths(os.fspath(project), patterns) - {".dockerignore"}))
    wanted = [path for path in paths if path.is_file() and (out == project or not path.is_relative_to(out))]
    folders = {folder for path in wanted for folder in path.parents if project in folder.parents}
    environments = set(filter(_is_environment, folders))
    files = [path for path in wanted if environments.isdisjoint(path.parents)]
    return {f"{CODE}/{path.relative_to(project).as_posix()}": path for path in files}


def _is_environment(folder: Path) -> bool:
    """Tells a virtual or conda environment, whatever it is called."""
    return any(os.path.exists(folder / sign) for sign in _SIGNS_OF_AN_ENVIRONMENT)


def _layers(lock: Lock) -> dict[str, list[Package]]:
    layers: dict[str, list[Package]] = {"tensorflow": [], "companions": [], "packages": [], "gitpackages": []}
    for package in lock.packages:
        layer = (
            "tensorflow"
            if package == lock.tensorflow_package
            else "companions"
            if package.name in companions()
            else "packages"
        )
        layers[layer if package.files else "gitpackages"].append(package)
    return {name: packages for name, packages in layers.items() if packages}


def _paths(lock: Lock) -> list[str]:
    paths = path_variables("/opt/python", *(("/opt/cuda", "/opt/cudnn") if lock.cuda else (None, None)))
    search_path = paths.pop("PATH")
    gpu = {"NVIDIA_DRIVER_CAPABILITIES": "compute,utility"} if lock.cuda else {}
    return [f"PATH={search_path}:$PATH", *_assignments({"LANG": "C.UTF-8", **paths, **gpu})]


def _assignments(values: Mapping[str, str]) -> list[str]:
    return [f"{name}={_quoted(value)}" for name, value in values.items()]


def _labels(lock: Lock) -> dict[str, str]:
    labels = {"title": "TensorFlow environment", "description": str(lock.environment), "version": readable_tag(lock)}
    return (
        labels
        | {"base.name": lock.base_image or DEFAULT_BASE}
        | ({"base.digest": d} if (d := lock.base_digest) else {})
    )


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$") + '"'


def _devcontainer(lock: Lock) -> str:
    description = {
        "name": str(lock.environment),
        "build": {"dockerfile": "Dockerfile"},
        "runArgs": ["--shm-size=2g", *(["--gpus=all"] if lock.cuda else [])],
        "remoteUser": "trainer",
        "customizations": {"vscode": {"settings": {"python.defaultInterpreterPath": "/opt/python/bin/python"}}},
    }
    return json.dumps(description, indent=2) + "\n"
