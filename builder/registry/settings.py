"""Docker's settings for a registry: its stored login, the certificates to trust, and whether it may be insecure."""

import base64
import ipaddress
import os
import ssl
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import docker.auth
import docker.errors

from builder.index.certificates import system_context
from builder.index.settings.variables import download_variables
from builder.model.errors import InputError

# The SDK checks neither the file nor a helper's answer, so a bad one can raise any of these.
_SDK_ERRORS = (docker.errors.DockerException, RuntimeError, OSError, ValueError, KeyError, TypeError, AttributeError)
INSECURE_VARIABLE = "ENVBUILD_INSECURE_REGISTRIES"
_ENGINE_CERTIFICATES = Path("/etc/docker/certs.d")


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


def find_login(server: str) -> Login:
    """Returns Docker's login for the server. A broken helper, as is common on WSL2, gives an anonymous one."""
    path = _docker_folder() / "config.json"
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


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_be_insecure(url: str) -> bool:
    """Tells whether the host may use plain HTTP or a certificate that nobody vouches for, as Docker would allow."""
    if is_loopback(url):
        return True
    address = urlsplit(url).netloc.lower()
    for entry in os.environ.get(INSECURE_VARIABLE, "").split(","):
        # The engine's own list may have a scheme before each host.
        listed = entry.strip().lower().rpartition("://")[2].rstrip("/")
        if listed == address:
            return True
    return False


def tls_hint(address: str) -> str:
    return (
        f"Put the registry's CA into {_docker_folder() / 'certs.d' / address / 'ca.crt'}. "
        f"If it has no valid certificate and you trust the network, set {INSECURE_VARIABLE}={address}."
    )


def tls_context(server: str) -> ssl.SSLContext:
    """Returns a context that trusts the system's CAs, the user's bundle, and those that Docker has for this server."""
    context = system_context()
    # From Python 3.13 on, this flag rejects many home-made CAs that Docker accepts.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    for path in _certificate_files(server):
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise InputError(f"Could not read the CA in {path}: {error}", "Repair or remove that file.") from error
    return context


def _certificate_files(server: str) -> list[Path]:
    paths = []
    bundle = download_variables().get("SSL_CERT_FILE")
    if bundle:
        paths.append(Path(bundle))
    # A folder's name can have no colon on Windows, so Docker leaves it out there.
    name = server.replace(":", "") if os.name == "nt" else server
    for folder in (_ENGINE_CERTIFICATES / name, _docker_folder() / "certs.d" / name):
        if os.access(folder, os.R_OK):
            paths.extend(sorted(folder.glob("*.crt")))
    return paths


def _docker_folder() -> Path:
    return Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")
