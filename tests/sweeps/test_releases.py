"""`make sweep-releases`"""

import pytest

from builder.catalog.releases import all_releases
from builder.model.versions import last_patches
from tests.support import LOCAL, SCRIPTS, TF, envbuild, marked_line

VERSIONS = [release.version for release in all_releases(TF)]
OUTCOMES = {"raises.py": "exception", "crashes.py": "crash", "stalls.py": "stall"}


@pytest.mark.parametrize("version", VERSIONS)
def test_a_release_locks_and_imports_and_a_last_patch_is_watched(version, tmp_path):
    options = ("--tf", version, "--gpu", "none", *LOCAL, "--json")
    verified = envbuild("verify", *options, cwd=tmp_path)
    assert verified.code == 0, verified
    if version not in last_patches(VERSIONS):
        return

    def run(script):
        return envbuild("run", script, *options, "--stall-timeout", 3, "--out", tmp_path, cwd=SCRIPTS)

    passed = run("passes.py")
    assert (passed.json["outcome"], passed.json["steps"]) == ("pass", 16), passed
    for script, outcome in OUTCOMES.items():
        result = run(script)
        assert result.json["outcome"] == outcome, result
        assert result.json["location"]["line"] == marked_line(SCRIPTS / script), result
