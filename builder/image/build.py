"""Building a Lock's image, and keeping envbuild's images within the store's budget."""

import hashlib
import io
import os
import re
import tarfile
import tempfile
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import docker.auth
import docker.errors
import docker.utils

from builder.image.render import DEFAULT_BASE, STAGE_LABEL, base_reference, render
from builder.image.stages import build_stages
from builder.model.errors import Fault
from builder.model.fingerprint import fingerprint
from builder.model.lock import Lock
from builder.model.progress import Progress
from builder.resolve.uv import failure
from builder.store.installer import UNPACKED_FACTOR
from builder.store.store import Store
from builder.system import url_variables
from builder.system.engine import PLATFORM, Engine, engine_errors

REPOSITORY = "envbuild"
_STAGES = "image-stages"
_BUILD_ARGUMENTS = {
    "UV_DEFAULT_INDEX": "INDEX_URL",
    "UV_EXTRA_INDEX_URL": "EXTRA_INDEX_URL",
    "UV_INSECURE_HOST": "INSECURE_HOST",
    "CONDA_CHANNEL_ALIAS": "CONDA_CHANNEL_ALIAS",
    "HTTPS_PROXY": "HTTPS_PROXY",
}
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")


class Images:
    def __init__(self, engine: Engine, store: Store, download_variables: Mapping[str, str]) -> None:
        self.engine = engine
        self._store = store
        self._download = download_variables

    def with_base_digest(self, lock: Lock, progress: Progress) -> Lock:
        """An imported image has no digest, and the lock then has none either."""
        base = self.engine.fetch(base_reference(lock), progress)
        repository = re.sub(r"(:[\w.-]+)?(@.*)?$", "", lock.base_image or DEFAULT_BASE)
        digests = [name.split("@") for name in base.get("RepoDigests") or ()]
        own = (digest for name, digest in digests if repository == name or repository.endswith(f"/{name}"))
        return lock if lock.base_digest else replace(lock, base_digest=next(own, None))

    def identity(self, lock: Lock, progress: Progress, code: Mapping[str, Path] = {}) -> str:
        """Changes whenever any input of the image does."""
        base = lock.base_digest or self.engine.fetch(base_reference(lock), progress)["Id"]
        contents = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in code.items()}
        return fingerprint([render(lock, with_code=bool(code)), base, contents])

    def build(self, lock: Lock, progress: Progress, code: Mapping[str, Path] = {}, *, cache: bool = True) -> str:
        identity = self.identity(lock, progress, code)
        tag, entry = f"{REPOSITORY}:{identity}", store_entry_for(identity)
        with self._store.holding([entry, _STAGES]), self._store.mutex(entry):
            if not (cache and self.engine.inspect(tag)):
                self._announce(lock, progress)
                with (
                    progress.working(f"Building the image of {lock.environment}", slow=True),
                    self._building(lock, progress),
                ):
                    if cache:
                        progress.detail("installing")
                        self._build_stages(lock)
                    self._build(render(lock, with_code=bool(code)), code, progress.detail, tag=tag, nocache=not cache)
            if not (built := self.engine.inspect(tag)):
                raise Fault("The engine went away during the build.", "Start Docker and run the same command again.")
            self._store.record(entry, label=f"image: {lock.environment}", size=built["Size"], image=tag)
        return tag

    def build_ahead(self, lock: Lock, progress: Progress, *, tensorflow: bool) -> None:
        """Fills the layer cache with this lock's stages: without `tensorflow`, only as far as Python."""
        if self.engine.inspect(f"{REPOSITORY}:{self.identity(lock, progress)}"):
            return
        if tensorflow:
            self._announce(lock, progress)
        with self._building(lock, progress):
            self._build_stages(lock, only=() if tensorflow else ("installer", "python"))

    def store_entry(self, lock: Lock, progress: Progress) -> str:
        """Returns the name under which the store counts this lock's image toward its budget."""
        return store_entry_for(self.identity(lock, progress))

    def tag(self, image: str, name: str) -> str:
        with engine_errors(f"tag {name}"):
            self.engine.api.tag(image, *docker.utils.parse_repository_tag(name))
        return name

    def _announce(self, lock: Lock, progress: Progress) -> None:
        prefixes = filter(None, (lock.python, lock.cuda, lock.cudnn))
        size = sum(package.size for package in lock.packages) + sum(prefix.size for prefix in prefixes)
        progress.download(f"the image of {lock.environment}", size)
        self._store.make_room(size * UNPACKED_FACTOR)

    @contextmanager
    def _building(self, lock: Lock, progress: Progress) -> Iterator[None]:
        self.engine.fetch(base_reference(lock), progress)
        with self._store.holding([_STAGES]):
            self._record_stages()  # So that those of a build that is cut short can be pruned too.
            yield
            self._record_stages()

    def _build_stages(self, lock: Lock, *, only: Collection[str] = ()) -> None:
        files = render(lock)
        build_stages(files["Dockerfile"], lambda text: self._build(files | {"Dockerfile": text}), only=only)

    def _record_stages(self) -> None:
        """The stages are the layer cache, and hold everything a second time. They are kept or dropped as one."""
        with engine_errors("list its images"):
            stages = self.engine.api.images(all=True, filters={"label": STAGE_LABEL})
        sizes = {stage["Id"]: stage["Size"] for stage in stages}
        size = sum(stage["Size"] - sizes.get(stage["ParentId"], 0) for stage in stages)
        self._store.record(_STAGES, label="build stages of images", size=size, image=STAGE_LABEL)

    def _pack(self, context: IO[bytes], files: Mapping[str, str], code: Mapping[str, Path]) -> None:
        contents = {name: text.encode() for name, text in files.items()}
        if certificates := self._download.get("SSL_CERT_FILE"):
            contents["company-ca.crt"] = Path(certificates).read_bytes()
        with tarfile.open(fileobj=context, mode="w", dereference=True) as archive:
            for name, data in contents.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
            for name, path in code.items():
                archive.add(path, name)
        context.seek(0)

    def _build(
        self,
        files: Mapping[str, str],
        code: Mapping[str, Path] = {},
        show: Callable[[str], None] = lambda _: None,
        **options: str | bool,
    ) -> None:
        arguments = {name: os.environ[name] for name in _PROXIES if name in os.environ}
        arguments |= {name: self._download[ours] for ours, name in _BUILD_ARGUMENTS.items() if ours in self._download}
        arguments |= url_variables.values_for(text for name, text in files.items() if name.startswith("layers/"))
        # The base is here already. Left alone, the SDK would ask every credential helper, and fail on a broken one.
        self.engine.api._auth_configs = docker.auth.AuthConfig({"auths": {"unused.invalid": {}}})
        step_output: deque[str] = deque(maxlen=30)
        with tempfile.TemporaryFile() as context, engine_errors("build the image"):
            self._pack(context, files, code)
            for message in self.engine.api.build(
                fileobj=context,
                custom_context=True,
                buildargs=arguments,
                network_mode=self.engine.network,
                platform=PLATFORM,
                rm=True,
                forcerm=True,
                decode=True,
                timeout=self.engine.api.timeout,
                **options,
            ):
                text = re.sub(r"\x1b\[\d*m", "", message.get("stream", ""))
                if step := re.match(r"Step (\d+/\d+)", text):
                    show(f"step {step[1]}")
                    step_output.clear()
                elif "error" in message:
                    raise failure("".join(step_output)[-800:] + message["error"][-100:])
                else:
                    step_output.append(text)


def remove_image(tag: str) -> bool:
    """Removes one of envbuild's own tags from the engine, and tells whether it is gone.

    An image that a container uses stays, and so does one that the user has tagged too.
    """
    try:
        engine = Engine()
        with engine_errors(f"remove {tag}"), suppress(docker.errors.NotFound):
            if tag == STAGE_LABEL:
                engine.api.prune_images({"dangling": True, "label": STAGE_LABEL})
            else:
                engine.api.remove_image(tag)
    except Fault:
        return False
    return True


def store_entry_for(identity: str) -> str:
    return f"image-{identity}"
