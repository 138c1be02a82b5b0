"""Pushing to a registry, through the engine and with Docker's own credentials."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import docker.auth
import docker.errors

from builder.model.errors import Fault, InputError
from builder.model.progress import Progress
from builder.model.redaction import without_credentials
from builder.system.engine import Engine, checked, engine_errors

T = TypeVar("T")

PAUSES = (1, 4)
"""Seconds before each retry. The engine also retries each layer by itself."""
_ABSENT = re.compile(r"manifest unknown|name unknown|not found|denied", re.IGNORECASE)
"""Public registries answer "denied" for a repository that does not exist yet."""
_REFUSED = re.compile(r"unauthorized|denied|no basic auth|authentication required|forbidden", re.IGNORECASE)


class Registry:
    def __init__(self, engine: Engine, repository: str, progress: Progress) -> None:
        self._engine = engine
        self._repository = repository
        self._progress = progress
        self._login = engine.credentials(repository)

    def digest(self, tag: str) -> str | None:
        def ask() -> str | None:
            try:
                found = self._engine.api.inspect_distribution(f"{self._repository}:{tag}", auth_config=self._login)
            except docker.errors.APIError as error:
                if _ABSENT.search(str(error.explanation)):
                    return None
                raise
            return str(found["Descriptor"]["digest"])

        return self._retrying(ask, f"look up {self._repository}:{tag}")

    def push(self, image: str, tag: str) -> str:
        """Returns the digest. A registry takes the tag last, so a push that fails leaves none."""
        api, name = self._engine.api, f"{self._repository}:{tag}"

        def send() -> str:
            api.tag(image, self._repository, tag)
            stream = api.push(self._repository, tag, stream=True, decode=True, auth_config=self._login)
            digests = re.findall(r"digest: (sha256:\w+)", " ".join(m.get("status", "") for m in checked(stream)))
            if not digests:
                raise docker.errors.APIError("stream", explanation="the push ended without a digest")
            return str(digests[-1])

        try:
            with self._progress.working(f"Pushing {name}", slow=True):
                return self._retrying(send, f"push {name}")
        finally:
            # A second name would keep the image from ever being pruned.
            with suppress(Fault), engine_errors(f"untag {name}"):
                api.remove_image(name)

    def _retrying(self, attempt: Callable[[], T], doing: str) -> T:
        pauses = iter(PAUSES)
        with engine_errors(doing):
            while True:
                try:
                    return attempt()
                except docker.errors.APIError as error:
                    said = " ".join(without_credentials(str(error.explanation)).split())
                if _REFUSED.search(said):
                    server = docker.auth.resolve_repository_name(self._repository)[0]
                    what = "refused the login" if self._login else "wants a login, and Docker has none for it"
                    raise InputError(
                        f"{server} {what}: {said}", f"Run `docker login {server}`, as a user who may push."
                    )
                if (pause := next(pauses, None)) is None:
                    raise Fault(f"Could not {doing}: {said}", "Check the registry and run the same command again.")
                self._progress.note(f"Could not {doing}; trying again in {pause} s.")
                time.sleep(pause)
