"""`make sweep-images`: each of these builds an image, or installs much."""

import base64
import json
import os
import subprocess

import pytest

from builder.image.build import Images
from builder.model.progress import Progress
from builder.project.locks import read_lock
from builder.resolve.index_settings import download_variables
from builder.store.store import Store
from builder.system.engine import Engine
from tests.conftest import program
from tests.real.servers import WHEEL, Index, serving
from tests.real.test_exec import assert_serves_on_loopback_until_killed
from tests.support import KERAS_2, LOCAL, envbuild, write

pytestmark = pytest.mark.docker
UNAVOIDABLE = {
    # The engine writes these into each container.
    "/etc/hostname",
    "/etc/hosts",
    # It has a set that holds None, whose hash is an address before Python 3.12.
    "/opt/python/lib/python3.8/site-packages/keras_preprocessing/image/__pycache__/dataframe_iterator.cpython-38.pyc",
}


def files_in(image):
    listing = "find / -xdev -type f -exec md5sum {} + ; find / -xdev -type l -printf '%l  %p\\n'"
    command = [program("docker"), "run", "--rm", "--user=0", image, "sh", "-c", listing]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return {path: content for content, path in (line.split("  ", 1) for line in lines) if path not in UNAVOIDABLE}


def test_two_uncached_builds_hold_the_same_files_on_the_classic_builder_and_on_buildkit(project):
    assert envbuild("render", "--tf", "2.4", "--gpu", "none").code == 0  # Two of its packages build from source.
    variables = download_variables()
    classic = Images(Engine(), Store(), variables).build(
        read_lock(project / ".envbuild/envbuild.lock"), Progress(), cache=False
    )
    if bundle := variables.get("SSL_CERT_FILE"):
        (project / ".envbuild/company-ca.crt").write_bytes((project / bundle).read_bytes())
    plain = [program("docker"), "build", "--no-cache", "--network=host", "--tag=envbuild-test-buildkit", ".envbuild"]
    subprocess.run(plain, env={**os.environ, "DOCKER_BUILDKIT": "1"}, check=True)
    try:
        one, other = files_in(classic), files_in("envbuild-test-buildkit")
    finally:
        Engine().api.remove_image("envbuild-test-buildkit")
    print(len(one), "files")
    assert "/opt/python/lib/python3.8/site-packages/tensorflow/__init__.py" in one
    assert not (differing := sorted({path for path, _ in one.items() ^ other.items()})), "\n".join(differing)


def test_a_private_index_opencv_and_the_code_in_one_image_that_cache_then_prunes(project, tmp_path):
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

    others = {tag for found in engine.client.images.list() for tag in found.tags} - {image}
    assert image in envbuild("cache", "prune", "--json", env=settings).json["removed"]
    assert {tag for found in engine.client.images.list() for tag in found.tags} == others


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
