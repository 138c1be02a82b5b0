"""The other commands on large inputs, each run twice, beside the fastest other way where there is one."""

import os
import shutil
import subprocess
from pathlib import Path

from uv import find_uv_bin

from benchmarks.measuring import ENVBUILD, empty_store, heading, row, seconds_of
from benchmarks.servers import registry, remote_engine

EXAMPLES = Path(__file__).parent.parent / "examples"
VERSIONS = ("--tf", "2.15.1", "--gpu", "none")
MODULES = 300
FUNCTION = """
def step_{number}(values, folder="data/part_{number}"):
    scaled = []
    for index, value in enumerate(values):
        if index % 2 and os.path.exists(os.path.join(folder, str(index))):
            scaled.append(value * {number})
    return {{"count": len(scaled), "values": scaled}}
"""
FUNCTIONS_IN_A_MODULE = 30
IN_THE_FREEZE = """tensorflow==2.15.1 jupyter pandas scikit-learn scikit-image matplotlib seaborn plotly bokeh
dask[complete] transformers datasets mlflow spacy nltk librosa sphinx pytest black boto3 google-cloud-bigquery streamlit
gradio dvc statsmodels geopandas"""


def commands(folder: Path) -> None:
    os.environ["ENVBUILD_CACHE_DIR"] = str(folder / "store")
    heading("what", "first", "again", "another way")
    try:
        for measure in (_render, _run, _publish, _migrate):
            project = folder / measure.__name__
            project.mkdir()
            measure(project)
    finally:
        empty_store()
        del os.environ["ENVBUILD_CACHE_DIR"]


def _twice(what: str, *command: str, cwd: Path, another_way: str = "") -> None:
    row(what, *(f"{seconds_of(*command, cwd=cwd):.1f} s" for _ in range(2)), another_way)


def _render(project: Path) -> None:
    compiling = [find_uv_bin(), "pip", "compile", "--no-cache", "--python-version=3.11", "--no-annotate", "--no-header"]
    wanted = "\n".join(IN_THE_FREEZE.split()).encode()
    freeze = subprocess.check_output([*compiling, "--quiet", "--exclude-newer=2024-04-01", "-"], input=wanted)
    (project / "requirements.txt").write_bytes(freeze)
    by_uv = f"`uv pip compile`: {seconds_of(*compiling, '--generate-hashes', 'requirements.txt', cwd=project):.1f} s"
    what = f"`render` on a freeze of {len(freeze.splitlines())} lines"
    _twice(what, ENVBUILD, "render", "--gpu", "none", cwd=project, another_way=by_uv)


def _run(project: Path) -> None:
    functions = "".join(FUNCTION.format(number=number) for number in range(FUNCTIONS_IN_A_MODULE))
    for number in range(MODULES):
        (project / f"part_{number}.py").write_text(f"import os\n{functions}")
    (project / "train.py").write_text("".join(f"import part_{number}\n" for number in range(MODULES)))
    (project / "empty.py").touch()
    with remote_engine() as remote:
        runtimes = {"`local`": ((), "local"), "`docker`": ((), "docker"), "the volume": (("env", remote), "docker")}
        for title, (prefix, runtime) in runtimes.items():
            run = (*prefix, ENVBUILD, "run", *VERSIONS, "--runtime", runtime)
            _twice(f"`run` of an empty script, on {title}", *run, "empty.py", cwd=project)
            _twice(f"`run` that imports {MODULES} modules, on {title}", *run, "train.py", cwd=project)
        seconds_of("env", remote, ENVBUILD, "cache", "prune", "--all")


def _publish(project: Path) -> None:
    _twice("`build`", ENVBUILD, "build", *VERSIONS, cwd=project)
    with registry(project) as address:
        _twice("`publish` to a registry on loopback", ENVBUILD, "publish", f"{address}/tf", *VERSIONS, cwd=project)


def _migrate(project: Path) -> None:
    shutil.copy(EXAMPLES / "keras2" / "train.py", project)
    (project / "requirements.txt").write_text("tensorflow==2.15.1\npillow==9.5.0\n")
    options = ("--good", "2.15.1", "--gpu", "none", "--runtime", "local")
    _twice("`migrate` of `examples/keras2`", ENVBUILD, "migrate", "train.py", *options, cwd=project)
