"""`make sweep-images`: each of these builds an image, or installs much."""

import base64
import filecmp
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from builder.index.settings.variables import download_variables
from builder.model.formats.lock import lock_text
from builder.model.variables import XLA_OFF
from builder.project.locks import read_lock
from builder.system.engine import Engine
from tests.conftest import need, program, with_a_disk_of_its_own
from tests.real.registry_server import running_registry, without_an_engine
from tests.real.servers import WHEEL, Index, serving
from tests.real.test_exec import assert_serves_on_loopback_until_killed
from tests.support import KERAS_2, LOCAL, ROOT, SCRIPTS, envbuild, write

pytestmark = pytest.mark.docker
WRITTEN_BY_THE_ENGINE = {"/etc/hostname", "/etc/hosts", "/etc/resolv.conf"}
DATED_BY_APT = ("/var/log/", "/var/cache/ldconfig/")
LISTING = r"""
find / -xdev -type f -exec md5sum {} +
find / -xdev -printf '%y,%U,%G,%l  %p (kind and owner)\n'
find / -xdev -type f -perm -u+x -printf 'yes  %p (can be run)\n'
"""


def files_in(image):
    command = [program("docker"), "run", "--rm", "--user=0", image, "sh", "-c", LISTING]
    files = {}
    for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
        content, path = line.split("  ", 1)
        if path not in WRITTEN_BY_THE_ENGINE and not path.startswith(DATED_BY_APT):
            files[path] = content
    return files


def settings_of(image):
    config = Engine().inspect(image)["Config"]
    settings = {name: config[name] for name in ("User", "WorkingDir", "Cmd", "Entrypoint", "Labels")}
    return {**settings, "Env": sorted(config["Env"])}


@pytest.mark.parametrize(
    ("options", "requirements", "builder"),
    [
        # Two of TensorFlow 2.4's packages build from source, and LightGBM needs a Debian package.
        pytest.param(("--tf", "2.4", "--gpu", "none"), "lightgbm\ntqdm", "1", id="cpu-buildkit"),
        pytest.param(("--tf", "2.3", "--python", "3.6", "--gpu", "none"), "six", "1", id="python3.6-buildkit"),
        pytest.param(("--tf", "2.10.1", "--gpu", "sm_75"), "six", "0", id="cuda-classic"),
    ],
)
def test_the_assembled_image_and_a_plain_docker_build_have_the_same_files_and_settings(
    options, requirements, builder, project
):
    write(project, {"requirements.txt": requirements, "src/model.py": "", "run.sh": ""})
    (project / "run.sh").chmod(0o755)
    assert envbuild("render", *options).code == 0
    lock = replace(read_lock(project / ".envbuild/envbuild.lock"), variables={XLA_OFF: "1", "A": 'x" $y \\ z'})
    write(project, {"a.lock": lock_text(lock)})
    built = envbuild("build", "--lock", "a.lock", "--with-code", "--json")
    assert built.code == 0, built
    assembled, plain = built.json["image"], "envbuild-test-plain"

    if bundle := download_variables().get("SSL_CERT_FILE"):
        (project / ".envbuild/company-ca.crt").write_bytes((project / bundle).read_bytes())
    command = [program("docker"), "build", "--no-cache", "--network=host", f"--tag={plain}", ".envbuild"]
    subprocess.run(command, env={**os.environ, "DOCKER_BUILDKIT": builder}, check=True)
    try:
        one, other = files_in(assembled), files_in(plain)
        assert settings_of(assembled) == settings_of(plain)
    finally:
        Engine().api.remove_image(plain)
        Engine().api.remove_image(assembled)
    print(sum(path.endswith("(kind and owner)") for path in one), "paths")
    assert "/work/src/model.py" in one
    assert any(path.endswith("/site-packages/tensorflow/__init__.py") for path in one)
    assert not (differing := sorted({path for path, _ in one.items() ^ other.items()})), "\n".join(differing)


def test_two_users_with_empty_stores_get_one_digest():
    """They also differ in their umask, time zone, store path and Python. Two of the packages build from source."""
    need(None if os.getuid() == 0 else "only root can become a second user")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        assert envbuild("render", "--tf", "2.4", "--gpu", "none", cwd=folder).code == 0
        lock = shutil.copyfile(folder / ".envbuild/envbuild.lock", folder / "a.lock")

        def build(place):
            return ["build", "--lock", lock, "--out", place / "files", "--output", place / "image.tar", "--json"]

        first = envbuild(*build(folder / "a"), cwd=folder, env={"ENVBUILD_CACHE_DIR": folder / "a/store"})
        settings = [f"ENVBUILD_CACHE_DIR={folder}/b/another store", "TZ=Pacific/Auckland"]
        as_other = [ROOT / ".ci/as-user", "env", "-C", folder, *settings, "sh", "-c", 'umask 077; envbuild "$@"', "sh"]
        second = subprocess.run([*as_other, *build(folder / "b")], stdout=subprocess.PIPE, check=True)
        assert (folder / "b/image.tar").stat().st_uid != 0
        print(first.json["digest"])
        assert json.loads(second.stdout)["digest"] == first.json["digest"]
        assert filecmp.cmp(folder / "a/image.tar", folder / "b/image.tar", shallow=False)


def test_cuda_images_are_published_from_a_small_disk_and_list_the_gpu(project, tmp_path, mock_driver):
    write(project, {"m.yaml": "include: [{tensorflow: 2.10.1, gpu: sm_75}, {tensorflow: 2.19, gpu: sm_75}]"})
    disk = tmp_path / "disk"
    disk.mkdir()
    with running_registry(tmp_path / "registry") as server:
        variables = {**without_an_engine(server), "ENVBUILD_CACHE_DIR": disk / "store", "TMPDIR": disk}
        command = ("publish", f"{server.address}/tf", "--matrix", "m.yaml", "--yes", "--json")
        result = envbuild(*command, env=variables, under=with_a_disk_of_its_own(disk, size=14 * 10**9))
        print(result.err)
        assert [image["status"] for image in result.json["images"]] == ["published", "published"], result
        image = result.json["images"][1]["tags"][0]
        verified = envbuild("verify", "--image", image, "--gpu", "sm_75", "--json")
    try:
        assert verified.code == 0, verified
        print(Counter(check["status"] for check in verified.json["checks"]))
        mounts = [f"--volume={mock_driver['LD_LIBRARY_PATH']}:/mock:ro", f"--volume={SCRIPTS}:/scripts:ro"]
        listing = 'LD_LIBRARY_PATH="$LD_LIBRARY_PATH:/mock" MOCK_CC=75 python /scripts/lists_gpu.py'
        run = [program("docker"), "run", "--rm", f"--user={os.getuid()}", *mounts, image, "sh", "-c", listing]
        assert "listed: 1" in subprocess.run(run, stdout=subprocess.PIPE, text=True, check=True).stdout
    finally:
        Engine().api.remove_image(image)


def tags_in_the_engine():
    return {tag for found in Engine().client.images.list() for tag in found.tags}


def test_a_private_index_opencv_and_the_code_in_one_image_that_cache_then_prunes(project, tmp_path):
    tags_before = tags_in_the_engine()
    with serving(Index("")) as index:
        index.login = base64.b64encode(b"team:correct-horse").decode()
        private = index.url.replace("://", "://team:correct-horse@")
        write(
            project,
            {
                "requirements.txt": "envbuild-test-probe==1.0\nopencv-python",
                "train.py": "import cv2, envbuild_test_probe",
            },
        )
        settings = {"UV_EXTRA_INDEX_URL": private, "ENVBUILD_CACHE_DIR": tmp_path / "store"}
        built = envbuild("build", *KERAS_2, "--with-code", "--json", env=settings)
    assert built.code == 0, built
    engine, image = Engine(), built.json["image"]
    assert engine.run_briefly(image, ["sh", "-c", "python train.py && echo imported"], gpu=False) == "imported\n"
    assert "correct-horse" not in json.dumps([engine.api.history(image), engine.inspect(image)])
    assert (
        engine.run_briefly(image, ["grep", "-rls", "correct-horse", "/opt", "/etc", "/work", "/home"], gpu=False) == ""
    )

    assert image in envbuild("cache", "prune", "--json", env=settings).json["removed"]
    assert tags_in_the_engine() == tags_before


def test_a_token_in_an_address_builds_an_image_that_does_not_hold_it(project):
    with serving(Index("print('private')")) as index:
        index.login = base64.b64encode(b"team:tok-4711").decode()
        address = f"http://team:${{TOKEN}}@127.0.0.1:{index.server_port}/${{TOKEN}}/{WHEEL}"
        write(project, {"requirements.txt": f"envbuild-test-probe @ {address}"})
        built = envbuild("build", *KERAS_2, "--json", env={"TOKEN": "tok-4711"})
    assert built.code == 0, built
    engine, image = Engine(), built.json["image"]
    assert engine.run_briefly(image, ["python", "-c", "import envbuild_test_probe"], gpu=False) == "private\n"
    assert "tok-4711" not in json.dumps([engine.api.history(image), engine.inspect(image)])
    assert engine.run_briefly(image, ["grep", "-rls", "tok-4711", "/opt", "/etc", "/work"], gpu=False) == ""


@pytest.mark.parametrize("runtime", [LOCAL, ("--runtime", "docker")], ids=["local", "docker"])
def test_jupyter_serves_on_loopback_only(runtime, project):
    assert_serves_on_loopback_until_killed(runtime, "--with", "jupyterlab", "--", "jupyter", "lab")
