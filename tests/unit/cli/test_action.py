"""The shell of action.yml, run as a GitHub runner would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from builder.model.formats.lock import lock_text
from tests.conftest import program
from tests.support import ROOT, write
from tests.unit.locks import a_lock

pytestmark = pytest.mark.only_on("linux")
"""The action is for Linux runners."""


@pytest.mark.parametrize(
    ("lock", "code", "row"), [("a b.lock", 0, ":tf2.15.1-cpu-py3.11 | planned"), ("$(x)", 2, "$(x)")]
)
def test_the_action_sets_its_outputs_and_summary(lock, code, row, project):
    program("jq")
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    write(project, {"a b.lock": lock_text(a_lock())})
    (project / "envbuild").symlink_to(Path(sys.executable).parents[1])
    runner = {"RUNNER_TEMP": str(project), "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
    inputs = dict.fromkeys(step["env"], "") | {"REPOSITORY": "registry.test/Team/tf", "LOCK": lock, "DRY_RUN": "true"}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=os.environ | runner | inputs, check=False)
    outputs = dict(line.split("=", 1) for line in (project / "outputs").read_text().splitlines())
    assert (done.returncode, len(json.loads(outputs["images"]))) == (code, int(not code))
    assert row in (project / "summary").read_text()
