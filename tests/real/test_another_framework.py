"""A framework needs only its tables and a module of the probe. This adds one to a copy of envbuild, and bisects it."""

import re
import shutil

import pytest

from tests.real.servers import serving
from tests.support import LOCAL, ROOT, boundaries_of, envbuild, write
from tests.unit.loopback_index import LoopbackIndex

RELEASES = {"1.0.0": "2024-01-10", "1.1.0": "2024-02-10", "1.2.0": "2024-03-10", "1.3.0": "2024-04-10"}
COMBINATION = "{python: 3.9, cuda: 12.2, cudnn: 8.9, built_for: [12.2, 8.9], evidence: unverified}"
ADDED_FILES = {
    "envs/toy/framework.yaml": "{title: Toy, tag: toy, builds: [toy], listed_as: toy, modules: [toy]}",
    "envs/toy/releases.yaml": "".join(f"{name}: {{date: {day}, pythons: [3.9]}}\n" for name, day in RELEASES.items()),
    "envs/toy/combinations.yaml": "combinations:\n" + "".join(f"  {name[:3]}: {COMBINATION}\n" for name in RELEASES),
    "builder/probe/frameworks/toy.py": """
        from ..hooks.patching import around

        IMPORT_NAME = "toy"

        def count_gpus():
            return 0, 0

        def patch_step(module, training):
            around(module, "step", lambda original, loss: training.loop_step(original, loss))

        PATCHES = [("toy", patch_step)]
    """,
}


@pytest.mark.real
def test_a_framework_that_is_added_as_data_is_locked_watched_and_bisected(project, tmp_path):
    copy = tmp_path / "envbuild"
    for folder in ("builder", "envs", "templates"):
        shutil.copytree(ROOT / folder, copy / folder)
    write(copy, ADDED_FILES)
    script = "import toy\ntoy.old_name\nfor loss in (3.0, 2.0, 1.0):\n    toy.step(loss)"
    write(project, {"train.py": script, "requirements.txt": "toy==1.3.0"})
    with serving(LoopbackIndex()) as index:
        for version, day in RELEASES.items():
            code = "def step(loss): pass\n" + ("old_name = 1\n" if version < "1.2" else "")
            index.add("toy", version, day, files={"toy/__init__.py": code})
        variables = {"PYTHONPATH": copy, "UV_INDEX": index.url}
        result = envbuild("bisect", "train.py", "--gpu", "none", *LOCAL, "--json", env=variables)
    answer = result.json
    assert boundaries_of(answer) == [{"package": "toy", "good": "1.1.0", "bad": "1.2.0", "exact": True}], result
    assert answer["recommended"]["packages"] == {"toy": "1.1.0"}
    assert [trial["steps"] for trial in answer["trials"] if trial["outcome"] == "pass"] == [3]
    reports = "".join((project / ".envbuild" / name).read_text() for name in ("report.md", "report.html"))
    assert "| # | Toy | NumPy | Python |" in reports
    assert not re.search("TensorFlow|Keras", result.out + result.err + reports)
    assert "Toy 1.1.0" in (project / ".envbuild/Dockerfile").read_text()


@pytest.mark.parametrize("package", ["search", "lab", "runtime", "store", "image"])
def test_a_package_that_serves_every_framework_names_none(package):
    modules = [path for path in (ROOT / "builder" / package).rglob("*.py") if path.name != "old_logs.py"]
    assert modules and not [path for path in modules if re.search("(?i)tensorflow|keras|torch", path.read_text())]
