"""Starting one container as a trial's is started, to see whether trials can run on this engine at all."""

from contextlib import ExitStack, closing
from pathlib import Path

from docker.types import HostConfig, Mount

from builder.model.errors import EngineFault
from builder.runtime.docker.settings import trial_settings
from builder.store.store import Store
from builder.system import host
from builder.system.containers import Attachment
from builder.system.engine import LABEL, Engine, engine_errors

_FOLDER = "/opt/envbuild-check"
_PROJECT = "/opt/envbuild-project"
_SCRIPT = f"""
echo started
test -e "$1/ours" && touch "$1/theirs" && echo folder
test -n "$(ls -A {_PROJECT} 2>/dev/null)" && echo project
for device in /dev/nvidia[0-9]* /dev/dxg; do test -e "$device" && echo gpu; done
"""
"""It is given the path of our folder, and prints a word for each thing that works."""
_OR_LOCAL = "or use --runtime local."


def check_engine(
    engine: Engine, store: Store, image: str, *, gpu: bool, uses_directx: bool, memory: str | None
) -> None:
    """Raises an EngineFault with the reason, unless the container runs, can use our folders and has the GPU."""
    # A trial has a mount at the project's path, and Podman refuses one with a comma in it.
    folder = f"{_FOLDER}{host.inside(Path.cwd())}"
    # Other engines say which paths they lack. Podman mounts an empty folder in the place of one.
    must_show_project = engine.mounts_our_folders and engine.is_podman and any(Path.cwd().iterdir())
    with store.scratch() as scratch:
        mounts = []
        if engine.mounts_our_folders:
            (scratch / "ours").touch()
            mounts.append(Mount(folder, str(scratch), type="bind"))
        if must_show_project:
            mounts.append(Mount(_PROJECT, str(Path.cwd()), type="bind", read_only=True))
        settings = trial_settings(engine, mounts, gpu=gpu, uses_directx=uses_directx, memory=memory)
        working, errors = _run(engine, image, settings, folder)

    if "started" not in working:
        raise EngineFault(
            "Docker cannot run a program in a container that has no privileges",
            f"Docker from a snap is known for this. Install it from Docker's own packages, {_OR_LOCAL}",
            detail=errors,
        )
    if mounts and "folder" not in working:
        raise EngineFault(
            f"Docker's containers cannot use the files in {store.root}",
            f"Check the engine's file sharing, its mapping of users and SELinux, {_OR_LOCAL}",
            detail=errors,
        )
    if must_show_project and "project" not in working:
        raise EngineFault(
            f"Podman's containers cannot see the files in {Path.cwd()}",
            f"Give its machine that folder at the same path, {_OR_LOCAL}",
        )
    if gpu and "gpu" not in working:
        raise EngineFault(
            "Docker started a container without the GPU that was asked for",
            f"Podman is known for this. Use Docker with the NVIDIA Container Toolkit, {_OR_LOCAL}",
        )


def _run(engine: Engine, image: str, settings: HostConfig, folder: str) -> tuple[list[str], str]:
    """Returns the words that the script printed, and its errors."""
    with engine_errors("start a container"), ExitStack() as cleanup:
        created = engine.api.create_container(
            image,
            entrypoint=["sh", "-c"],
            command=[_SCRIPT, "check", folder],
            user=engine.user,
            stdin_open=True,
            labels={LABEL: "check"},
            host_config=settings,
            use_config_proxy=False,
        )
        container = str(created["Id"])
        cleanup.callback(engine.remove_container, container)
        streams = cleanup.enter_context(closing(Attachment.to_container(engine, container)))
        engine.api.start(container)
        output = streams.readall()
    return output.decode(errors="replace").split(), streams.errors().strip()
