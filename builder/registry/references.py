"""The names of images, read by Docker's rules."""

import re
from dataclasses import dataclass

from builder.model.errors import InputError
from builder.redaction.text import REMOVED

DOCKER_HUB = "docker.io"
_DOCKER_HUB_API = "registry-1.docker.io"
_LONGEST_PATH = 255

_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
_SERVER = re.compile(rf"({_LABEL}(\.{_LABEL})*|\[[0-9A-Fa-f:]+\])(:[0-9]{{1,5}})?")
_PATH_PART = re.compile(r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*")
_TAG = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_PASSWORD = re.compile(r":[^:]*@(?!sha\d+:)")


@dataclass(frozen=True, kw_only=True)
class Reference:
    repository: str
    """The text without its tag and digest, as the user wrote it."""
    server: str
    """The registry as `docker login` names it, with its port if it has one."""
    path: str
    """The repository's name within the registry, such as library/debian."""
    tag: str | None
    digest: str | None

    @property
    def address(self) -> str:
        """The host and port at which the registry answers."""
        if self.server == DOCKER_HUB:
            return _DOCKER_HUB_API
        return self.server


def is_digest(text: str) -> bool:
    return _DIGEST.fullmatch(text) is not None


def is_tag(text: str) -> bool:
    return _TAG.fullmatch(text) is not None


def parse_reference(text: str) -> Reference:
    """Reads [SERVER/]NAME[:TAG][@DIGEST]. A tag that was left out stays None, and does not become "latest"."""
    if "://" in text:
        raise _not_a_reference(text, "it must not start with a scheme such as https://")

    repository = text
    digest = None
    if "@" in repository:
        repository, _, digest = repository.partition("@")
        if not is_digest(digest):
            raise _not_a_reference(text, "a digest is sha256: and 64 hexadecimal digits")

    tag = None
    last_part = repository.rpartition("/")[2]
    if ":" in last_part:
        repository, _, tag = repository.rpartition(":")
        if not is_tag(tag):
            raise _not_a_reference(text, "a tag has up to 128 letters, digits, dots, dashes and underscores")

    server, path = _server_and_path(repository)
    if not _SERVER.fullmatch(server):
        raise _not_a_reference(text, "the registry must be a host, with or without a port")
    if len(path) > _LONGEST_PATH:
        raise _not_a_reference(text, f"a name has at most {_LONGEST_PATH} characters")
    for part in path.split("/"):
        if not _PATH_PART.fullmatch(part):
            raise _not_a_reference(text, "a name has lowercase letters and digits, with single separators between them")
    return Reference(repository=repository, server=server, path=path, tag=tag, digest=digest)


def _server_and_path(repository: str) -> tuple[str, str]:
    server, slash, path = repository.partition("/")
    if not slash or not _looks_like_a_host(server):
        server = DOCKER_HUB
        path = repository
    if server == f"index.{DOCKER_HUB}":
        server = DOCKER_HUB
    if server == DOCKER_HUB and "/" not in path:
        path = f"library/{path}"
    return server, path


def _looks_like_a_host(word: str) -> bool:
    return word == "localhost" or "." in word or ":" in word or word != word.lower()


def _not_a_reference(text: str, rule: str) -> InputError:
    shown = _PASSWORD.sub(f":{REMOVED}@", text)
    return InputError(f"{shown!r} is not the name of an image: {rule}.", "Write it like registry.example.com/team/tf.")
