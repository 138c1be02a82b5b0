"""A container that does nothing by itself, so that commands can be run in it. It never outlives envbuild."""

import io
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from docker.types import LogConfig

from builder.system.attachment import Attachment
from builder.system.engine import Engine


@contextmanager
def idle_container(
    engine: Engine, image: str, *, user: str | None = None, labels: Mapping[str, str] | None = None, **settings: Any
) -> Iterator[str]:
    """Gives the running container's id. `settings` go into its host configuration."""
    host_config = engine.api.create_host_config(
        network_mode=engine.network, log_config=LogConfig(type="none"), auto_remove=True, **settings
    )
    created = engine.api.create_container(
        image,
        # It ends when its standard input closes, and that closes however envbuild ends.
        entrypoint=["cat"],
        stdin_open=True,
        user=user,
        labels=labels,
        host_config=host_config,
        use_config_proxy=False,
    )
    container = str(created["Id"])
    try:
        with closing(Attachment.to_container(engine, container)):
            engine.api.start(container)
            yield container
    finally:
        engine.remove_container(container)


def put_files(engine: Engine, container: str, files: Mapping[str, bytes]) -> None:
    """Writes files into the container, each at its whole path, for everyone there to read."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path.lstrip("/"))
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    engine.api.put_archive(container, "/", data.getvalue())
