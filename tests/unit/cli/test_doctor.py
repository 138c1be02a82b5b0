"""The records in machines/ are in the form that `doctor --json` prints. Only the H100's was captured on its machine."""

from dataclasses import replace

import msgspec
import pytest

from builder.doctor.checks import checks_of
from builder.doctor.examine import copies, library_names
from builder.doctor.machine import Machine
from builder.model.gpu import Gpu
from tests.support import TESTS, envbuild, write


def recorded(name):
    return msgspec.json.decode((TESTS / "unit/machines" / f"{name}.json").read_text(), type=Machine)


def trouble(machine):
    checks = [check for check in checks_of(machine) if check.status.value in ("warn", "fail")]
    assert all(check.fix for check in checks)
    return {(check.status.value, check.name): f"{check.detail} {check.fix}" for check in checks}


def test_linux_without_the_container_toolkit():
    found = trouble(recorded("linux"))
    assert list(found) == [("fail", "GPU in a container")]
    assert "nvidia-container-toolkit" in found["fail", "GPU in a container"]


def test_a_real_h100_with_no_engine():
    assert list(trouble(recorded("h100"))) == [("warn", "Docker")]


@pytest.mark.only_on("linux")
@pytest.mark.parametrize("visible", ["1", "0,0", "-1"])
def test_a_variable_that_hides_the_card_is_named_and_the_driver_is_not_blamed(mock_driver, tmp_path, visible):
    variables = {"CUDA_VISIBLE_DEVICES": visible, "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    answer = envbuild("doctor", "--json", env=mock_driver | variables).json
    checks = {check["name"]: check for check in answer["checks"]}
    assert checks["GPU"]["detail"] == f"CUDA_VISIBLE_DEVICES={visible} shows no card, so trials run on the CPU"
    assert "driver" not in checks["GPU"]["fix"]


def test_wsl2_with_docker_desktop():
    found = trouble(recorded("wsl2"))
    assert {name for _, name in found} == {"memory", "file system", "WSL2 driver", "credential helper"}
    assert ".wslconfig" in found["warn", "memory"]


def test_native_windows_with_a_missing_and_a_shadowed_dll():
    found = trouble(recorded("windows"))
    assert "zlibwapi.dll" in found["fail", "libraries"]
    assert "v11.5\\bin\\cudnn64_8.dll hides a different" in found["warn", "libraries"]
    assert "built for CUDA 11.2 and cuDNN 8.1" in found["warn", "CUDA and cuDNN"]
    assert "0xC0000409" in found["fail", "Conv2D"] and "envbuild exec" in found["fail", "Conv2D"]
    assert ("fail", "Docker") in found


def test_native_windows_after_2_10_has_no_gpu():
    machine = recorded("windows")
    newer = replace(machine.active, tensorflow="2.13.0", exit_code=0, device="CPU")
    assert {name for _, name in trouble(replace(machine, active=newer))} == {"Docker", "your TensorFlow"}


def test_apple_silicon():
    assert list(trouble(recorded("apple-silicon"))) == [("fail", "platform")]


def test_cards_and_drivers():
    def about(**fields):
        return next(text for (_, name), text in trouble(replace(recorded("wsl2"), **fields)).items() if name == "GPU")

    assert "DirectML" in about(gpu=Gpu("Radeon RX 580", None))
    assert "no released wheel" in about(gpu=Gpu("RTX 5080", 120))
    assert "no combination runs" in about(gpu=Gpu("RTX 3080", 86, "440.1"))
    assert "none inside WSL2" in about(gpu=None, driver_problem="cuInit gave an error")


def test_dll_names_follow_from_the_cuda_version():
    assert {"cudart64_110.dll", "cusolver64_11.dll", "cudnn_cnn_infer64_8.dll"} < set(
        library_names("11.2", "8.1", windows=True)
    )


def test_only_a_different_copy_shadows(tmp_path):
    write(tmp_path, {"a/x.dll": "new!", "b/x.dll": "new!", "c/x.dll": "old"})
    assert copies("x.dll", [tmp_path / name for name in "abcd"]) == [
        str(tmp_path / "a/x.dll"),
        str(tmp_path / "c/x.dll"),
    ]


def test_this_machine_is_recorded_in_the_same_form(mock_driver, tmp_path):
    answer = envbuild("doctor", "--json", env=mock_driver | {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}).json
    machine = msgspec.convert(answer["machine"], Machine)
    assert (machine.gpu.capability, machine.docker) == (75, None)
    assert [check.name for check in checks_of(machine)] == [check["name"] for check in answer["checks"]]


@pytest.mark.only_on("linux")
def test_a_variable_that_shows_the_card_is_not_said_to_hide_it(mock_driver, tmp_path):
    variables = {"CUDA_VISIBLE_DEVICES": "0", "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    machine = envbuild("doctor", "--json", env=mock_driver | variables).json["machine"]
    assert (machine["gpu"]["capability"], machine["hiding_selection"]) == (75, None)
