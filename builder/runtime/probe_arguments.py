"""The arguments with which the probe's loader, site/sitecustomize.py, is run as a program."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from builder.runtime.interface import Job
from builder.runtime.workspace import Overlay


def supervisor_arguments(job: Job, *, directory: str, temporary: str, overlays: Sequence[Overlay] = ()) -> list[str]:
    """Has the supervisor mount the overlays and run the job. The two folders are named as the supervisor sees them."""
    description = {
        **asdict(job.settings),
        "directory": directory,
        "temporary": temporary,
        "overlays": _described(overlays),
        "arguments": job.arguments,
        "built_in": job.built_in,
    }
    return ["supervisor", json.dumps(description)]


def overlay_test_arguments(overlays: Sequence[Overlay]) -> list[str]:
    """Has the probe only try to mount the overlays. It exits with 0 if it can."""
    return ["overlays", json.dumps(_described(overlays))]


def _described(overlays: Sequence[Overlay]) -> list[dict[str, str]]:
    return [{"target": str(overlay.target), "options": overlay.options} for overlay in overlays]
