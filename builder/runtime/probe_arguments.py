"""The arguments with which the probe's loader, site/sitecustomize.py, is run as a program."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from builder.runtime.interface import Job
from builder.runtime.workspace import Overlay
from builder.system import host


def supervisor_arguments(job: Job, *, directory: str, temporary: str, overlays: Sequence[Overlay] = ()) -> list[str]:
    """Has the supervisor mount the overlays and run the job. The two folders are named as the supervisor sees them."""
    description = {
        **asdict(job.settings),
        "directory": directory,
        "temporary": temporary,
        "overlays": _described(overlays),
        "arguments": job.arguments,
        "built_in": job.built_in,
        "folders": _folders_as_seen(job, directory),
    }
    return ["supervisor", json.dumps(description)]


def overlay_test_arguments(overlays: Sequence[Overlay]) -> list[str]:
    """Has the probe only try to mount the overlays. It exits with 0 if it can."""
    return ["overlays", json.dumps(_described(overlays))]


def _described(overlays: Sequence[Overlay]) -> list[dict[str, str]]:
    return [{"target": str(overlay.target), "options": overlay.options} for overlay in overlays]


def _folders_as_seen(job: Job, directory: str) -> list[str]:
    """Returns where the script sees the user's folders. Copies lie below the same root as its working folder does."""
    if not job.directory:
        return []
    root = directory.removesuffix(host.inside(job.directory))
    return [root + host.inside(folder) for folder in job.folders]
