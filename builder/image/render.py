"""A Lock as the text files that a plain `docker build` turns into its image."""

import json
from collections.abc import Mapping

from builder.catalog.combinations import companions
from builder.model.formats.lock import lock_text, prefix_data
from builder.model.lock import LOCK_NAME, Lock, Package, Prefix, requirements_text
from builder.model.versions import minor
from builder.store.installer import install_options, path_variables, site_packages
from builder.store.xla_off import xla_off_files
from builder.system import resources, url_variables

DEFAULT_BASE = "debian:bookworm-slim"
LOCK_PATH = "/opt/envbuild/envbuild.lock"
STAGE_LABEL = "envbuild.build-stage"
CODE = "code"
_BUILD_CONTEXT = (LOCK_NAME, "install_prefix.py", "layers", "company-ca.crt", CODE)


def render(lock: Lock, *, with_code: bool = False) -> dict[str, str]:
    """Returns the text of each file by its name. The same lock always gives the same bytes."""
    files = {
        LOCK_NAME: lock_text(lock),
        "install_prefix.py": resources.PREFIX_INSTALLER.read_text(encoding="utf-8"),
    }
    for role, prefix in _prefixes(lock).items():
        files[f"layers/{role}.json"] = json.dumps(prefix_data(prefix), indent=1) + "\n"
    for name, packages in _layers(lock).items():
        files[f"layers/{name}.txt"] = requirements_text(packages)
    for name, text in xla_off_files(lock).items():
        files[f"layers/xla-off/{name}"] = text
    files["Dockerfile"] = _dockerfile(lock, with_code=with_code)
    files[".dockerignore"] = "*\n" + "".join(f"!{name}\n" for name in _BUILD_CONTEXT)
    files["requirements.txt"] = _requirements(lock)
    files["devcontainer.json"] = _devcontainer(lock)
    return files


def base_reference(lock: Lock) -> str:
    image = lock.base_image or DEFAULT_BASE
    return f"{image}@{lock.base_digest}" if lock.base_digest and "@" not in image else image


def readable_tag(lock: Lock) -> str:
    """Returns a tag such as tf2.15.1-cuda12.2-py3.11."""
    if lock.cuda:
        device = f"cuda{lock.cuda.version}"
    elif lock.target:
        device = "directml"
    else:
        device = "cpu"
    return f"tf{lock.tensorflow_package.version}-{device}-py{minor(lock.python.version)}".replace("+", "_")


def _dockerfile(lock: Lock, *, with_code: bool) -> str:
    import jinja2  # It is slow to import, and `run` renders nothing.

    templates = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    template = templates.from_string((resources.folder("templates") / "Dockerfile.j2").read_text(encoding="utf-8"))
    layers = _layers(lock)
    return template.render(
        lock=lock,
        base=base_reference(lock),
        prefixes=list(_prefixes(lock)),
        layers={name: " ".join(install_options(packages, lock)) for name, packages in layers.items()},
        hashed_bytecode=minor(lock.python.version) != "3.6",
        url_variables=url_variables.names_in(lock.sources),
        needs_git="gitpackages" in layers,
        paths=_paths(lock),
        variables=_assignments(lock.variables),
        xla_off=bool(xla_off_files(lock)),
        site_packages=site_packages(lock),
        labels=[f"org.opencontainers.image.{label}" for label in _assignments(_labels(lock))],
        stage_label=STAGE_LABEL,
        lock_path=LOCK_PATH,
        with_code=with_code,
    )


def _prefixes(lock: Lock) -> dict[str, Prefix]:
    """Python must come last: the Dockerfile goes on in its stage, to set the variables that packages are built with."""
    by_role = {"cuda": lock.cuda, "cudnn": lock.cudnn, "python": lock.python}
    return {role: prefix for role, prefix in by_role.items() if prefix}


def _layers(lock: Lock) -> dict[str, list[Package]]:
    """Divides the packages into layers, from those that change least to those that change most."""
    layers: dict[str, list[Package]] = {"tensorflow": [], "companions": [], "packages": [], "gitpackages": []}
    tensorflow = lock.tensorflow_package
    for package in lock.packages:
        if not package.files:
            layers["gitpackages"].append(package)
        elif package == tensorflow:
            layers["tensorflow"].append(package)
        elif package.name in companions():
            layers["companions"].append(package)
        else:
            layers["packages"].append(package)
    return {name: packages for name, packages in layers.items() if packages}


def _paths(lock: Lock) -> list[str]:
    if lock.cuda:
        variables = path_variables("/opt/python", "/opt/cuda", "/opt/cudnn")
        variables["NVIDIA_DRIVER_CAPABILITIES"] = "compute,utility"
    else:
        variables = path_variables("/opt/python", None, None)
    search_path = variables.pop("PATH")
    return [f"PATH={search_path}:$PATH", *_assignments({"LANG": "C.UTF-8", **variables})]


def _labels(lock: Lock) -> dict[str, str]:
    labels = {
        "title": "TensorFlow environment",
        "description": str(lock.environment),
        "version": readable_tag(lock),
        "base.name": lock.base_image or DEFAULT_BASE,
    }
    if lock.base_digest:
        labels["base.digest"] = lock.base_digest
    return labels


def _assignments(values: Mapping[str, str]) -> list[str]:
    return [f"{name}={_quoted(value)}" for name, value in values.items()]


def _quoted(value: str) -> str:
    """Quotes a value so that a Dockerfile takes it as plain text."""
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$")
    return f'"{escaped}"'


def _requirements(lock: Lock) -> str:
    header = f"# {lock.environment}, for Linux on x86-64.\n# Install with: pip install --no-deps -r requirements.txt\n"
    return header + requirements_text([*lock.packages, *lock.cuda_wheels])


def _devcontainer(lock: Lock) -> str:
    run_arguments = ["--shm-size=2g"]
    if lock.cuda:
        run_arguments.append("--gpus=all")
    description = {
        "name": str(lock.environment),
        "build": {"dockerfile": "Dockerfile"},
        "runArgs": run_arguments,
        "remoteUser": "trainer",
        "customizations": {"vscode": {"settings": {"python.defaultInterpreterPath": "/opt/python/bin/python"}}},
    }
    return json.dumps(description, indent=2) + "\n"
