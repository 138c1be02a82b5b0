"""The two documents that make an image of a list of layers: its configuration and its manifest."""

import datetime
import json
from collections.abc import Mapping, Sequence
from typing import Any

from builder.image.plan import COMMAND, EPOCH, USER, WORK_FOLDER, ImagePlan
from builder.registry.oci import CONFIG_TYPE, MANIFEST_TYPE, Blob, Image

_CREATED = datetime.datetime.fromtimestamp(EPOCH, datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
_DEFAULT_SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
"""Docker gives this PATH to an image that sets none."""
_INHERITED_SETTINGS = ("Entrypoint", "ExposedPorts", "Healthcheck", "Shell", "StopSignal", "Volumes")


def configuration(plan: ImagePlan, base_config: Mapping[str, Any], added_layers: Mapping[str, Blob]) -> Blob:
    """`added_layers` are the plain tar archives that lie on the base, by their names."""
    base_digests = base_config["rootfs"]["diff_ids"]
    history = list(base_config.get("history") or [{"created": _CREATED} for _ in base_digests])
    for name in added_layers:
        history.append({"created": _CREATED, "created_by": f"envbuild: {name}"})
    document = {
        "architecture": "amd64",
        "os": "linux",
        "created": _CREATED,
        "config": _settings(plan, base_config.get("config") or {}),
        "rootfs": {"type": "layers", "diff_ids": [*base_digests, *(layer.digest for layer in added_layers.values())]},
        "history": history,
    }
    return _as_blob(document, CONFIG_TYPE)


def image_of(config: Blob, layers: Sequence[Blob]) -> Image:
    manifest = {
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "config": config.descriptor,
        "layers": [layer.descriptor for layer in layers],
    }
    return Image(manifest=_as_blob(manifest, MANIFEST_TYPE), config=config, layers=tuple(layers))


def variables_of(settings: Mapping[str, Any]) -> dict[str, str]:
    """Returns the variables in the `config` part of a configuration."""
    variables = {}
    for assignment in settings.get("Env") or ():
        name, _, value = assignment.partition("=")
        variables[name] = value
    return variables


def _settings(plan: ImagePlan, of_base: Mapping[str, Any]) -> dict[str, Any]:
    variables = variables_of(of_base)
    variables["PATH"] = f"{plan.search_path}:{variables.get('PATH', _DEFAULT_SEARCH_PATH)}"
    variables |= plan.stack_variables
    variables |= plan.lock_variables
    inherited = {name: of_base[name] for name in _INHERITED_SETTINGS if of_base.get(name)}
    return {
        **inherited,
        "User": USER,
        "WorkingDir": WORK_FOLDER,
        "Cmd": COMMAND,
        "Env": [f"{name}={value}" for name, value in sorted(variables.items())],
        "Labels": {**(of_base.get("Labels") or {}), **plan.labels},
    }


def _as_blob(document: Mapping[str, Any], media_type: str) -> Blob:
    return Blob.of(json.dumps(document, sort_keys=True, separators=(",", ":")).encode(), media_type)
