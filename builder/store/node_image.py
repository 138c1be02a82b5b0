"""The helper image, in which envbuild works on a store inside the engine. It holds what envbuild's code imports."""

import shlex
from collections.abc import Mapping
from importlib import metadata

from builder.model.fingerprint import fingerprint
from builder.store.derived_image import Recipe, apt_install
from builder.store.node_messages import Settings

DEPENDENCIES = (
    "filelock",
    "msgspec",
    "packaging",
    "platformdirs",
    "psutil",
    "py-rattler",
    "pypi-simple",
    "pyyaml",
    "requests",
    "tomli",
    "uv",
)
"""A module with work for a node may import these, and no other package."""
PYTHON = "/opt/envbuild-helper/bin/python"
VOLUME_PATH = "/opt/envbuild-store"
"""Every container has the volume here, since an environment has its own path baked in."""
STORE_OWNER = 61717
"""The store's files belong to this user id. No trial runs with it, so none can change them."""

_CERTIFICATES = "/tmp/envbuild-ca.crt"
_HINT = (
    "Check the engine's network, the proxy and your pip or uv index settings, then run the same command again. "
    "The base image must be a Debian or Ubuntu with Python 3.10 or later among its packages."
)
_PIP_NAMES = {
    "UV_DEFAULT_INDEX": "PIP_INDEX_URL",
    "UV_INSECURE_HOST": "PIP_TRUSTED_HOST",
    "HTTP_PROXY": "HTTP_PROXY",
    "HTTPS_PROXY": "HTTPS_PROXY",
    "NO_PROXY": "NO_PROXY",
}


def helper_tag() -> str:
    """The base is no part of it. One helper serves all bases, and `cache` finds it without knowing any."""
    return f"helper-{fingerprint(_script())}"


def helper_recipe(base: str, settings: Settings) -> Recipe:
    return Recipe(
        tag=helper_tag(),
        label="envbuild's installer",
        base=base,
        script=_script(),
        hint=_HINT,
        variables=_pip_variables(settings.download_variables),
        files={_CERTIFICATES: settings.certificates + b"\n"},
    )


def _script() -> str:
    pins = [f"{name}=={metadata.version(name)}" for name in DEPENDENCIES]
    commands = [
        apt_install(["ca-certificates", "git", "python3-venv"]),
        f"cat /etc/ssl/certs/ca-certificates.crt >> {_CERTIFICATES}",
        f"python3 -m venv {PYTHON.removesuffix('/bin/python')}",
        f"{PYTHON} -m pip install --quiet --no-cache-dir --cert {_CERTIFICATES} {shlex.join(pins)}",
        f"rm {_CERTIFICATES}",
        # A new volume takes the owner of the folder that it is mounted over.
        f"install --directory --owner {STORE_OWNER} --group {STORE_OWNER} {VOLUME_PATH}",
    ]
    return " && ".join(commands)


def _pip_variables(download_variables: Mapping[str, str]) -> dict[str, str]:
    variables = {"PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    for ours, pips in _PIP_NAMES.items():
        if ours in download_variables:
            variables[pips] = download_variables[ours]
    extras = [download_variables[name] for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL") if name in download_variables]
    if extras:
        variables["PIP_EXTRA_INDEX_URL"] = " ".join(extras)
    return variables
