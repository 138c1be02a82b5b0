"""The logins that `docker login` has stored."""

import base64
import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import docker.auth
import docker.errors

# The SDK checks neither the file nor a helper's answer, so a bad one can raise any of these.
_SDK_ERRORS = (docker.errors.DockerException, RuntimeError, OSError, ValueError, KeyError, TypeError, AttributeError)


@dataclass(frozen=True, kw_only=True)
class Login:
    """A password or an identity token. With neither, requests are anonymous."""

    username: str = ""
    password: str = field(default="", repr=False)
    identity_token: str = field(default="", repr=False)
    problem: str = ""
    """Why the login could not be read, if it could not."""

    @property
    def is_anonymous(self) -> bool:
        return not self.password and not self.identity_token

    @property
    def encoded(self) -> str:
        """The user name and the password, as basic authentication sends them."""
        return base64.b64encode(f"{self.username}:{self.password}".encode()).decode()


def docker_folder() -> Path:
    return Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")


def find_login(server: str) -> Login:
    """Returns Docker's login for the server. A broken helper, as is common on WSL2, gives an anonymous one."""
    path = docker_folder() / "config.json"
    try:
        # The SDK would fall back on the home folder, although DOCKER_CONFIG names another.
        if not path.is_file():
            return Login()
        config = docker.auth.load_config(str(path))
        helper = config.get_credential_store(server)
    except _SDK_ERRORS:
        return Login(problem=f"{path} could not be read")

    try:
        # The SDK warns about a missing helper before it raises an error.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            entry = config.resolve_authconfig(server) or {}
    except _SDK_ERRORS:
        # What the helper printed is left out, because it may hold the password.
        return Login(problem=f"the helper docker-credential-{helper} failed")

    # The keys have capitals if they come from a helper.
    values = {key.lower(): value for key, value in entry.items()}
    return Login(
        username=values.get("username") or "",
        password=values.get("password") or "",
        identity_token=values.get("identitytoken") or "",
    )
