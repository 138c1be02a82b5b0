"""Which certificates are trusted, and which registries need none."""

import ipaddress
import os
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from builder.index.certificates import system_context
from builder.index.settings.variables import download_variables
from builder.model.errors import InputError
from builder.registry.logins import docker_folder

INSECURE_VARIABLE = "ENVBUILD_INSECURE_REGISTRIES"
_ENGINE_CERTIFICATES = Path("/etc/docker/certs.d")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_be_insecure(url: str) -> bool:
    """Says whether the host may use plain HTTP or a certificate that nobody vouches for, as Docker would allow."""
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
        f"Put the registry's CA into {docker_folder() / 'certs.d' / address / 'ca.crt'}. "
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
    for folder in (_ENGINE_CERTIFICATES / name, docker_folder() / "certs.d" / name):
        if os.access(folder, os.R_OK):
            paths.extend(sorted(folder.glob("*.crt")))
    return paths
