"""The commands with which the probe's loader, site/sitecustomize.py, is run as a program."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from builder.isolation.sandbox import guarding
from builder.isolation.workspace import KEPT_BYTES, KEPT_FILES
from builder.runtime.interface import Job
from builder.system import host

PROBE = Path("/opt/envbuild-probe")
"""Where the probe is inside a container."""
LOADER = f"{PROBE.as_posix()}/site/sitecustomize.py"


def supervisor_command(
    job: Job, *, python: str = "python", loader: str = LOADER, temporary: Path, guard: Mapping[str, bool] = {}
) -> list[str]:
    """Has the supervisor run the job. `guard` has the rules for a write guard, if there is to be one."""
    description = {
        **asdict(job.settings),
        "directory": host.inside(job.directory or temporary),
        "temporary": host.inside(temporary),
        "arguments": job.arguments,
        "built_in": job.built_in,
        "folders": [host.inside(folder) for folder in job.folders],
    }
    words = [python, loader, "supervisor.main", json.dumps(description)]
    return guarding(words, guard, loader=loader, enforces=False) if guard else words


def sending_written(project: Path, supervisor: list[str]) -> list[str]:
    """Has the probe run the supervisor's command, and then send the files that are new in the project."""
    python, loader, *arguments = supervisor
    return [
        python,
        loader,
        "supervisor.send_written",
        host.inside(project),
        str(KEPT_BYTES),
        str(KEPT_FILES),
        *arguments,
    ]
