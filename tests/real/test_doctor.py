"""`doctor` on a real interpreter and a real engine."""

import pytest
from docker.types import Mount

from builder.doctor.examine import ask_driver_in_container
from builder.system.engine import Engine
from tests.support import BASE_IMAGE, KERAS_2, LOCAL, envbuild, write

pytestmark = pytest.mark.real


def test_the_active_environment_runs_a_convolution(project, tmp_path):
    prefix = envbuild("exec", *KERAS_2, *LOCAL, "--", "printenv", "VIRTUAL_ENV").out.strip()
    settings = {"VIRTUAL_ENV": prefix, "DOCKER_HOST": f"unix://{tmp_path}/none.sock", "CUDA_VISIBLE_DEVICES": "-1"}
    checks = {check["name"]: check for check in envbuild("doctor", "--json", env=settings).json["checks"]}
    assert checks["your TensorFlow"]["detail"].startswith("2.10.1")
    assert checks["Conv2D"]["detail"] == "ran forward and backward on the CPU"


@pytest.mark.docker
def test_a_broken_credential_helper_is_reported(tmp_path):
    write(tmp_path, {"config.json": '{"credsStore": "absent.exe"}'})
    checks = envbuild("doctor", "--json", env={"DOCKER_CONFIG": tmp_path}).json["checks"]
    assert [check["status"] for check in checks if check["name"] in ("Docker", "credential helper")] == ["pass", "warn"]


@pytest.mark.docker
def test_cuinit_is_called_inside_a_container(mock_driver):
    driver = Mount("/usr/lib/libcuda.so.1", str(mock_driver["LD_LIBRARY_PATH"] / "libcuda.so.1"), type="bind")
    assert ask_driver_in_container(Engine(), BASE_IMAGE, gpu=False, mounts=[driver]) == (
        True,
        "cuInit lists MOCK sm_86",
    )
