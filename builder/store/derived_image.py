"""Images that are a base image and one more layer, which a shell script makes. They count toward the store's budget."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from builder.model.errors import DISK_HINT, EngineFault, Fault
from builder.redaction.url_variables import without_secrets
from builder.store.store import IMAGE_ENTRY_START, IMAGE_REPOSITORY, Store
from builder.system import progress
from builder.system.containers import idle_container, put_files
from builder.system.engine import Engine, engine_errors

REPOSITORY = IMAGE_REPOSITORY
_QUOTED_CHARACTERS = 600
HOST_NAME = "host.docker.internal"
"""The name of the user's machine under Docker Desktop, and under other engines that run in a virtual machine."""
_LOOPBACK = r"(?:localhost|127(?:\.\d+){3}|\[::1\])"
_LOOPBACK_HOST = re.compile(rf"(^|[\s,@]|://){_LOOPBACK}(?=$|[\s,:/])", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to make a derived image."""

    tag: str
    """The image's tag, which must change whenever the layer would."""
    label: str
    """What the image is, in a few words."""
    base: str
    script: str
    """The shell script that makes the layer. It runs as root."""
    hint: str
    """What the user can do if the script fails."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The script's environment variables, beside the proxies. The image keeps none of them."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The content of files for the script, by their paths. The script must remove those that are not to stay."""


def entry_of(tag: str) -> str:
    """Returns the name under which the store counts the image with this tag."""
    return IMAGE_ENTRY_START + tag


def derived_image(engine: Engine, store: Store, recipe: Recipe) -> str:
    """Makes the recipe's image unless the engine has it, and returns its name."""
    image = f"{REPOSITORY}:{recipe.tag}"
    entry = entry_of(recipe.tag)
    with store.holding([entry]), store.mutex(entry):
        is_new = not engine.inspect(image)
        if is_new:
            _make(engine, recipe)
        if is_new or not store.has(entry):
            store.record(entry, label=f"image: {recipe.label}", size=_top_layer_size(engine, image), image=image)
        store.mark_used(entry)
    return image


def apt_install(packages: Iterable[str]) -> str:
    """Returns the shell command that installs these Debian packages and leaves no downloads behind."""
    install = f"apt-get install --yes --no-install-recommends {shlex.join(packages)}"
    return f"apt-get update && {install} && apt-get clean && rm -rf /var/lib/apt/lists/*"


def seen_from_a_container(variables: Mapping[str, str], network: str | None) -> dict[str, str]:
    """Returns proxy and index variables with their loopback addresses pointed at the user's machine.

    Only a container in the host's network shares our loopback, and for that one they stay as they are.
    """
    if network == "host":
        return dict(variables)
    return {name: _LOOPBACK_HOST.sub(rf"\1{HOST_NAME}", value) for name, value in variables.items()}


def _make(engine: Engine, recipe: Recipe) -> None:
    config = dict(engine.fetch(recipe.base)["Config"])
    # The engine fills in what is null from the container, whose entry point is not the base's.
    config["Entrypoint"] = config.get("Entrypoint") or []
    with (
        progress.working(f"Making an image with {recipe.label}", slow=True),
        engine_errors(f"make an image with {recipe.label}"),
        idle_container(engine, recipe.base) as container,
    ):
        if recipe.files:
            put_files(engine, container, recipe.files)
        _run_script(engine, container, recipe)
        engine.api.commit(container, REPOSITORY, recipe.tag, conf=config, pause=False)


def _run_script(engine: Engine, container: str, recipe: Recipe) -> None:
    """Runs the recipe's script in the container, and raises a Fault if it fails."""
    proxies = seen_from_a_container(engine.proxies, engine.network)
    variables = {"DEBIAN_FRONTEND": "noninteractive", **proxies, **recipe.variables}
    # A commit keeps the variables of the container, but not those of a process that was started in it later.
    process = engine.api.exec_create(container, ["sh", "-c", recipe.script], user="0:0", environment=variables)
    output = engine.api.exec_start(process).decode(errors="replace")
    if engine.api.exec_inspect(process)["ExitCode"] == 0:
        return
    last_output = " ".join(without_secrets(output).split())[-_QUOTED_CHARACTERS:]
    if "no space left" in last_output.lower():
        raise EngineFault("Docker's disk is full", DISK_HINT, detail=last_output)
    raise Fault(f"The image with {recipe.label} could not be made: {last_output}", recipe.hint)


def _top_layer_size(engine: Engine, image: str) -> int:
    with engine_errors(f"look up {image}"):
        return int(engine.api.history(image)[0]["Size"])
