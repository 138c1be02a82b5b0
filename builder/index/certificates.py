"""The certificates that this machine trusts. Windows and macOS keep them in a system store, not in a file."""

import ssl
import sys
from collections.abc import Mapping
from pathlib import Path


def has_system_store() -> bool:
    return sys.platform in ("win32", "darwin")


def system_context() -> ssl.SSLContext:
    """Returns a context that trusts what the system trusts."""
    if not has_system_store():
        return ssl.create_default_context()
    import truststore  # A worker in a container does not have it.

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def for_a_container(variables: Mapping[str, str]) -> bytes:
    """Returns the user's bundle and the system's store as PEM, since a container can see neither."""
    bundles = []
    if path := variables.get("SSL_CERT_FILE"):
        bundles.append(Path(path).read_bytes())
    if has_system_store():
        import wassima  # A worker in a container does not have it.

        bundles.append(wassima.generate_ca_bundle().encode())
    return b"\n".join(bundles)
