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
"""Docker Desktop, and others that run their engine in a virtual machine, give the user's machine this name."""
_LOOPBACK = r"(?:localhost|127(?:\.\d+){3}|\[::1\])"
_AS_THE_HOST_OF_AN_ADDRESS = re.compile(rf"(^|[\s,@]|://){_LOOPBACK}(?=$|[\s,:/])", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    tag: str
    """It must change whenever the layer would."""
    label: str
    """What the image is, in a few words."""
    base: str
    script: str
    """It runs as root."""
    hint: str
    """What the user can do if the script fails."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The script gets these and the proxies. The image keeps none of them."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The script finds these at their paths, and must remove those that are not to stay."""


def entry_of(tag: str) -> str:
    """Returns the name under which the store counts the image with this tag."""
    return IMAGE_ENTRY_START + tag


def derived_image(engine: Engine, store: Store, recipe: Recipe) -> str:
    """Returns the image's name. It is made only if the engine does not have it."""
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
    """A commit keeps the variables of the container, but not those of a process that was started in it later."""
    proxies = seen_from_a_container(engine.proxies, engine.network)
    variables = {"DEBIAN_FRONTEND": "noninteractive", **proxies, **recipe.variables}
    process = engine.api.exec_create(container, ["sh", "-c", recipe.script], user="0:0", environment=variables)
    output = engine.api.exec_start(process).decode(errors="replace")
    if engine.api.exec_inspect(process)["ExitCode"] == 0:
        return
    said = " ".join(without_secrets(output).split())[-_QUOTED_CHARACTERS:]
    if "no space left" in said.lower():
        raise EngineFault("Docker's disk is full", DISK_HINT, detail=said)
    raise Fault(f"The image with {recipe.label} could not be made: {said}", recipe.hint)


def _top_layer_size(engine: Engine, image: str) -> int:
    with engine_errors(f"look up {image}"):
        return int(engine.api.history(image)[0]["Size"])


def seen_from_a_container(variables: Mapping[str, str], network: str | None) -> dict[str, str]:
    """Returns the proxies and indexes for a container in this network. In its own, the loopback is not ours."""
    if network == "host":
        return dict(variables)
    return {name: _AS_THE_HOST_OF_AN_ADDRESS.sub(rf"\1{HOST_NAME}", value) for name, value in variables.items()}
