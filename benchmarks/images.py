"""What an image costs beside `docker build`, and a trial on an engine that shares no files with this machine."""

import os
import shutil
import statistics
from pathlib import Path

from benchmarks.measuring import (
    ENVBUILD,
    empty_store,
    heading,
    row,
    seconds_between_trials,
    seconds_of,
)
from benchmarks.servers import remote_engine
from builder.index.settings.variables import download_variables

VERSIONS = ("--tf", "2.15.1", "--gpu", "none")
SCRIPT = Path(__file__).parent.parent / "examples" / "numpy2" / "train.py"
PLAIN_IMAGE = "envbuild-benchmark-plain"
ROUNDS = 3


def images(folder: Path) -> None:
    os.environ["ENVBUILD_CACHE_DIR"] = str(folder / "store")
    project = folder / "project"
    project.mkdir()
    shutil.copy(SCRIPT, project)
    heading("what", "envbuild", "compared with")
    try:
        _builds(project)
        _trials(project)
    finally:
        empty_store()
        del os.environ["ENVBUILD_CACHE_DIR"]


def _builds(project: Path) -> None:
    def require(tqdm: str) -> None:
        (project / "requirements.txt").write_text(f"pandas==2.2.1\ntqdm=={tqdm}\n")

    def envbuild(*words: str) -> float:
        seconds_of("sync")
        return seconds_of(ENVBUILD, *words, *VERSIONS, cwd=project)

    def docker_build(tag: str, *options: str) -> float:
        if certificates := download_variables().get("SSL_CERT_FILE"):
            shutil.copy(certificates, project / ".envbuild" / "company-ca.crt")
        seconds_of("sync")
        return seconds_of("docker", "build", "--network=host", f"--tag={tag}", *options, ".envbuild", cwd=project)

    require("4.66.1")
    envbuild("run", "train.py", "--runtime", "docker")
    ours, theirs = envbuild("build"), docker_build(f"{PLAIN_IMAGE}:first", "--no-cache")
    row("a CPU image from a warm store into the engine", f"{ours:.1f} s", f"`docker build`: {theirs:.0f} s")
    require("4.66.2")
    ours, theirs = envbuild("build"), docker_build(f"{PLAIN_IMAGE}:second")
    row("the image after one small requirement changes", f"{ours:.1f} s", f"`docker build`: {theirs:.0f} s")
    seconds_of("docker", "image", "rm", f"{PLAIN_IMAGE}:first", f"{PLAIN_IMAGE}:second")
    row("the same image as an archive", f"{envbuild('build', '--output', 'image.tar'):.1f} s", "")
    (project / "image.tar").unlink()


def _trials(project: Path) -> None:
    (project / "requirements.txt").unlink()  # With one, a search would also try today's packages.
    options = (*VERSIONS, "--runtime", "docker")
    with remote_engine() as remote:
        first = seconds_of("env", remote, ENVBUILD, "run", "train.py", *options, cwd=project)
        row("the first `run` on an engine that shares no files", f"{first:.0f} s", "")
        apart, shared = [], []
        for _ in range(ROUNDS):
            apart.append(seconds_between_trials("env", remote, ENVBUILD, "bisect", "train.py", *options, cwd=project))
            shared.append(seconds_between_trials(ENVBUILD, "bisect", "train.py", *options, cwd=project))
        medians = f"{statistics.median(apart):.1f} s", f"one that does: {statistics.median(shared):.1f} s"
        row("a warm trial on an engine that shares no files", *medians)
        seconds_of("env", remote, ENVBUILD, "cache", "prune", "--all")
