"""Running one script with `envbuild run`."""

from pathlib import Path

import pytest

from tests.support import KERAS_2, KERAS_3, LOCAL, envbuild, marked_line, write

DOCKER = ("--runtime", "docker")
both_kerases = pytest.mark.parametrize("versions", [KERAS_2, KERAS_3], ids=["keras2", "keras3"])
# Two runs cover both runtimes and both generations of Keras, where all four pairs would take twice as long.
everywhere = pytest.mark.parametrize(
    "where",
    [
        pytest.param({"versions": KERAS_3, "runtime": LOCAL}, id="keras3-local"),
        pytest.param({"versions": KERAS_2, "runtime": DOCKER}, id="keras2-docker", marks=pytest.mark.docker),
    ],
)


def run(script, *options, versions=KERAS_2, runtime=LOCAL, command="run"):
    write(Path(), {"train.py": script})
    return envbuild(command, "train.py", *versions, *runtime, "--json", *options)


def assert_outcome(result, outcome, *, script="train.py"):
    exit_code = 0 if outcome == "pass" else 1
    assert (result.json.get("outcome"), result.code) == (outcome, exit_code), result
    if "# here" in Path(script).read_text():
        assert result.json["location"] == {"file": script, "line": marked_line(script), "cell": None}, result


def finding_ids(result):
    return [finding["id"] for finding in result.json["findings"]]
