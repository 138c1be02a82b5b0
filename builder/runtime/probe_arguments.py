"""The arguments with which the probe's loader, site/sitecustomize.py, is run as a program."""

import json
from dataclasses import asdict
from pathlib import Path

from builder.runtime.interface import Job
from builder.runtime.workspace import KEPT_BYTES, KEPT_FILES
from builder.system import host


def supervisor_arguments(job: Job, *, directory: str, temporary: str, mounts: Path | None = None) -> list[str]:
    """Has the supervisor make the mounts that a file plans, and run the job. The folders are named as it sees them."""
    description = {
        **asdict(job.settings),
        "directory": directory,
        "temporary": temporary,
        "overlays": str(mounts) if mounts else None,
        "arguments": job.arguments,
        "built_in": job.built_in,
        "folders": _folders_as_seen(job, directory),
    }
    return ["supervisor", json.dumps(description)]


def sending_written(project: Path, arguments: list[str]) -> list[str]:
    """Has the probe run the supervisor with these arguments, and then send the files that are new in the project."""
    return ["send_written", host.inside(project), str(KEPT_BYTES), str(KEPT_FILES), *arguments]


def overlay_test_arguments(mounts: Path) -> list[str]:
    """Has the probe only try the planned mounts. It prints the folders on which an overlay was refused, as JSON."""
    return ["overlays", str(mounts)]


def _folders_as_seen(job: Job, directory: str) -> list[str]:
    """Returns where the script sees the user's folders. Copies lie below the same root as its working folder does."""
    if not job.directory:
        return []
    root = directory.removesuffix(host.inside(job.directory))
    return [root + host.inside(folder) for folder in job.folders]
