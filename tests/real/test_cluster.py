"""A search on a real two-node Ray cluster, in a network namespace that holds nothing but loopback."""

import json
import subprocess
import sys

import pytest

from builder.catalog.gpus import find_gpu
from builder.model.errors import InputError
from builder.runtime.ray.runtime import accelerator_for
from tests.conftest import need, program
from tests.support import LOCAL, ROOT, boundaries_of, contents, envbuild, write

SCRIPT = """
    import os, time, tqdm
    print("on node", os.environ.get("NODE"))
    open("written", "w").close()
    if os.environ.get("NODE") == "doomed":
        time.sleep(900)
    assert tqdm.__version__ < "4.64.0"
"""


@pytest.mark.real
def test_a_lost_node_is_a_retry_and_never_an_outcome(tiny, project):
    unshare = [program("unshare"), "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    need("user namespaces are off" if subprocess.run([*unshare, "true"], check=False).returncode else None)
    write(project, {"train.py": SCRIPT, "requirements.txt": "tensorflow==2.10.1\ntqdm==4.66.1"})
    write(project, {"good.txt": "tensorflow==2.10.1\ntqdm==4.62.3"})
    before = contents(project)
    search = ["bisect", "train.py", "--good", "good.txt", "--gpu", "none", "--jobs", "2", "--json"]
    # The namespace reaches no index, so the same search runs here first, with two jobs, and fills the store.
    expected = envbuild(*search, *LOCAL).json
    assert boundaries_of(expected) == [{"package": "tqdm", "good": "4.63.2", "bad": "4.64.0", "exact": True}]

    cluster = [sys.executable, ROOT / "tests/real/two_nodes.py"]
    done = subprocess.run([*unshare, *cluster, *search], capture_output=True, text=True, timeout=900, check=False)
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert (answer["runtime"], answer["culprits"], answer["location"]) == (
        "ray",
        expected["culprits"],
        expected["location"],
    )
    assert [trial["outcome"] for trial in answer["trials"]] == [trial["outcome"] for trial in expected["trials"]]
    assert "A node was lost" in done.stderr
    assert contents(project) == before


def test_trials_go_to_the_accelerator_of_the_target():
    nodes = [{"GPU": 1, "accelerator_type:T4": 1}, {"GPU": 4, "accelerator_type:A100": 1}, {"CPU": 8}]
    assert accelerator_for(find_gpu("sm_80"), nodes) == "A100"
    with pytest.raises(InputError, match="the cluster has A100, T4"):
        accelerator_for(find_gpu("h100"), nodes)
