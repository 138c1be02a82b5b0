"""A lock as text files: those that a plain `docker build` turns into its image, and its bill of materials."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote

from builder import __version__, resources
from builder.image import plan as planned
from builder.image.plan import ImagePlan, base_reference, plan_image
from builder.model.formats import as_data
from builder.model.formats.lock import lock_text
from builder.model.lock import LOCK_NAME, CondaPackage, File, Lock, Package, requirements_text
from builder.model.versions import minor
from builder.redaction import url_variables
from builder.store.pip_install import install_options, is_dated, tool_limits_text, undated_options
from builder.system.results_folder import CODE

_SCRIPTS = (resources.PREFIX_INSTALLER, resources.BYTECODE_COMPILER)
SCRIPT_NAMES = tuple(script.name for script in _SCRIPTS)
_BUILD_CONTEXT = (LOCK_NAME, *SCRIPT_NAMES, "layers", "company-ca.crt", CODE)


def render(lock: Lock, *, with_code: bool = False) -> dict[str, str]:
    """Returns the text of each file by its name. The same lock always gives the same bytes."""
    plan = plan_image(lock)
    files = {LOCK_NAME: lock_text(lock)}
    for script in _SCRIPTS:
        files[script.name] = script.read_text(encoding="utf-8")
    for prefix_layer in plan.prefixes:
        files[f"layers/{prefix_layer.name}.json"] = json.dumps(as_data(prefix_layer.prefix), indent=1) + "\n"
    for layer in plan.packages:
        files[f"layers/{layer.name}.txt"] = requirements_text(layer.packages)
    if is_dated(lock.packages, lock):
        files["layers/build-tools.txt"] = tool_limits_text(lock)
    for name, text in plan.start_up_files.items():
        files[f"layers/xla-off/{name}"] = text
    files["Dockerfile"] = _dockerfile(lock, plan, with_code=with_code)
    files[".dockerignore"] = "*\n" + "".join(f"!{name}\n" for name in _BUILD_CONTEXT)
    files["requirements.txt"] = _requirements(lock)
    files["devcontainer.json"] = _devcontainer(lock)
    return files


def sbom(lock: Lock, *, repository: str, digest: str) -> str:
    """Returns the image's software bill of materials, as CycloneDX JSON."""
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "envbuild", "version": __version__}]},
            "component": {"type": "container", "name": repository, "version": digest},
        },
        "components": list(_components(lock)),
    }
    return json.dumps(document, indent=1) + "\n"


def _dockerfile(lock: Lock, plan: ImagePlan, *, with_code: bool) -> str:
    import jinja2  # It is slow to import, and `run` renders nothing.

    templates = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    templates.filters["assignments"] = _assignments
    template = templates.from_string((resources.folder("templates") / "Dockerfile.j2").read_text(encoding="utf-8"))
    return template.render(
        lock=lock,
        plan=plan,
        base=planned.base_reference(lock),
        url_variables=url_variables.names_in(lock.sources),
        needs_git=any(not package.files for package in lock.packages),
        install_options=install_options,
        undated_options=undated_options,
        is_dated=is_dated,
        compile=partial(_compile_command, lock),
        epoch=planned.EPOCH,
        python=planned.PYTHON_FOLDER,
        lock_path=planned.LOCK_PATH,
        user=planned.USER,
        user_id=planned.USER_ID,
        account_lines=planned.ACCOUNT_LINES,
        home=planned.HOME_FOLDER,
        work=planned.WORK_FOLDER,
        command=json.dumps(planned.COMMAND),
        with_code=with_code,
    )


def _compile_command(lock: Lock, folder: str) -> str:
    command = f'"$UV_PYTHON" -B compile_bytecode.py {folder} {planned.PYTHON_FOLDER}'
    if minor(lock.python.version) == "3.6":  # Its bytecode counts only if the source has the date that it names.
        command += f" && find {folder} -name '*.py' -exec touch --date=@{planned.EPOCH} {{}} +"
    return command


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
        "remoteUser": planned.USER_NAME,
        "customizations": {"vscode": {"settings": {"python.defaultInterpreterPath": "/opt/python/bin/python"}}},
    }
    return json.dumps(description, indent=2) + "\n"


def _components(lock: Lock) -> Iterator[dict[str, Any]]:
    yield {"type": "container", "name": base_reference(lock)}
    for prefix in (lock.python, lock.cuda, lock.cudnn):
        if prefix:
            yield from map(_conda_library, prefix.conda)
    for package in (*lock.packages, *lock.cuda_wheels):
        yield _python_library(package)
    for name in lock.system:
        yield {"type": "library", "name": name, "purl": f"pkg:deb/debian/{name}"}


def _conda_library(package: CondaPackage) -> dict[str, Any]:
    qualifiers = f"build={quote(package.build)}&channel=conda-forge&subdir={package.subdir}"
    purl = f"pkg:conda/{package.name}@{quote(package.version)}?{qualifiers}"
    return _library(package.name, package.version, purl, (package.file,))


def _python_library(package: Package) -> dict[str, Any]:
    purl = f"pkg:pypi/{package.name}@{quote(package.version)}"
    if package.source and not package.files:
        purl += f"?vcs_url={quote(package.source, safe='')}"
    return _library(package.name, package.version, purl, package.files)


def _library(name: str, version: str, purl: str, files: tuple[File, ...]) -> dict[str, Any]:
    hashes = [{"alg": "SHA-256", "content": file.sha256} for file in files]
    return {"type": "library", "name": name, "version": version, "purl": purl, "hashes": hashes}
