"""Which card is chosen, and what a container is told of it. The driver is the mock."""

import json
from types import SimpleNamespace

import pytest

from builder.context.gpu import devices_for_jobs, gpu_to_run_on, named_gpu
from builder.model.errors import InputError
from builder.model.gpu import Gpu
from builder.model.options import GpuOptions
from builder.runtime.docker.gpu import ContainerGpu
from builder.runtime.docker.settings import ContainerEnvironment
from builder.store.store import Store
from builder.system import gpu_detection
from builder.system.gpu_detection import ask_driver, detect_gpu
from tests.support import TESTS
from tests.unit.recorded_progress import record_progress

VISIBLE = "CUDA_VISIBLE_DEVICES"
ON_AN_H100 = json.loads((TESTS / "unit/machines/h100-selections.json").read_text())
"""The error that a real driver with one card gave for each value of the variable."""
with_the_mock_driver = pytest.mark.only_on("linux")


def uuid(kind, byte):
    return f"{kind}-{byte * 4}-{byte * 2}-{byte * 2}-{byte * 2}-{byte * 6}"


@pytest.fixture
def three_cards(mock_driver, monkeypatch):
    """The middle one is of another model."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(mock_driver["LD_LIBRARY_PATH"]))
    monkeypatch.setenv("MOCK_CC", "86,75,86")
    for name in (VISIBLE, "CUDA_DEVICE_ORDER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def in_container(tmp_path):
    def variables(asked, *, has_cuda=True, **engine):
        engine = {"shares_files": True, "mounts_our_folders": True, "is_local_socket": True, **engine}
        gpu = ContainerGpu(SimpleNamespace(**engine), Store(tmp_path), node=None)
        environment = ContainerEnvironment(image="base", variables={}, uses_directml=not has_cuda)
        with gpu.added_to(environment, asked, None) as ready:
            return ready.variables_with(asked, home=tmp_path, gpu=True)

    return variables


@pytest.mark.parametrize(
    ("shell", "expected"),
    [
        ({}, None),
        ({VISIBLE: "1"}, uuid("GPU", "a1")),
        ({VISIBLE: "2,0"}, f"{uuid('GPU', 'a2')},{uuid('GPU', 'a0')}"),
        ({VISIBLE: "0,-1,1"}, uuid("GPU", "a0")),
        ({VISIBLE: "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, uuid("GPU", "a2")),
        ({VISIBLE: "1", "MOCK_MIG": "1"}, uuid("MIG", "b1")),
        ({VISIBLE: "GPU-a1a1"}, "GPU-a1a1"),
        ({VISIBLE: "MIG-GPU-a1a1/1/0"}, "MIG-GPU-a1a1/1/0"),
        ({VISIBLE: "-1"}, "-1"),
        ({VISIBLE: ""}, ""),
    ],
)
@with_the_mock_driver
def test_a_container_sees_the_cards_that_the_shell_does(three_cards, in_container, monkeypatch, shell, expected):
    for name, value in shell.items():
        monkeypatch.setenv(name, value)
    variables = in_container({})
    assert variables.get(VISIBLE) == expected
    assert variables.get("CUDA_DEVICE_ORDER") == shell.get("CUDA_DEVICE_ORDER")


@with_the_mock_driver
def test_the_card_of_a_job_or_of_env_wins_over_the_shells(three_cards, in_container, monkeypatch):
    monkeypatch.setenv(VISIBLE, "0,2")
    assert in_container({VISIBLE: "2"})[VISIBLE] == uuid("GPU", "a2")
    assert (detect_gpu().capability, detect_gpu({VISIBLE: "1"}).capability) == (86, 75)


@with_the_mock_driver
def test_an_engine_outside_our_own_container_is_kept_to_our_cards(three_cards, in_container, monkeypatch):
    monkeypatch.setenv("MOCK_CC", "86")
    assert in_container({}, mounts_our_folders=False)[VISIBLE] == uuid("GPU", "a0")


def test_a_remote_engine_gets_the_numbers_of_its_own_cards(in_container):
    assert in_container({VISIBLE: "1"}, is_local_socket=False)[VISIBLE] == "1"


def test_a_directml_container_gets_its_own_choice_of_cards_and_no_kernel_cache(in_container, monkeypatch):
    monkeypatch.setenv("DML_VISIBLE_DEVICES", "1")
    variables = in_container({}, has_cuda=False)
    assert variables["DML_VISIBLE_DEVICES"] == "1"
    assert "CUDA_CACHE_PATH" not in variables


@pytest.mark.parametrize(
    ("variables", "devices"),
    [({}, ["0", "2"]), ({VISIBLE: "2, 1,0"}, ["2", "0"]), ({VISIBLE: "GPU-a1,GPU-a0"}, ["GPU-a1"])],
)
@with_the_mock_driver
def test_trials_side_by_side_get_visible_cards_of_one_model(three_cards, variables, devices):
    progress = record_progress()
    assert devices_for_jobs(detect_gpu(variables), 3) == devices
    assert progress.notes == [f"Running {len(devices)} trial(s) at a time, one to a GPU."]


@pytest.mark.parametrize("hidden", ["", "-1"])
@with_the_mock_driver
def test_a_card_that_the_variable_hides_is_missed_for_that_reason(three_cards, hidden):
    with pytest.raises(InputError, match=f"with {VISIBLE}={hidden} this machine has no NVIDIA GPU"):
        gpu_to_run_on(Gpu("sm_86", 86), GpuOptions(card="sm_86"), {VISIBLE: hidden})


INTEGRATED = [
    "Intel(R) Arc(TM) Graphics",
    "Intel(R) Arc(TM) 140V GPU (16GB)",
    "Intel(R) Arc(TM) Pro Graphics",
    "Intel(R) Arc(TM) Pro 140T GPU",
    "Intel(R) Arc(TM) B390 GPU",
    "Intel(R) Iris(R) Xe Graphics",
    "AMD Radeon(TM) RX Vega 10 Graphics",
    "AMD Radeon RX Vega 11 Graphics",
    "AMD Radeon(TM) Graphics",
    "AMD Radeon 780M Graphics",
    "AMD Radeon(TM) 8060S Graphics",
    "AMD Radeon R7 Graphics",
]
CARDS = [
    "Radeon RX 580 Series",
    "AMD Radeon RX 6600M",
    "AMD Radeon(TM) RX 7900 XTX",
    "Radeon RX550/550 Series",
    "Radeon RX Vega",
    "AMD Radeon RX Vega 56",
    "AMD Radeon R9 200 Series",
    "AMD Radeon VII",
    "AMD Radeon PRO W7800",
    "Intel(R) Arc(TM) A770 Graphics",
    "Intel(R) Arc(TM) A370M Graphics",
    "Intel(R) Arc(TM) B580 Graphics",
    "Intel(R) Arc(TM) Pro A60 Graphics",
]


@pytest.mark.parametrize("card", [None, *CARDS])
def test_integrated_graphics_are_no_card(monkeypatch, card):
    listed = "\r\n".join([*INTEGRATED, card or ""])
    monkeypatch.setattr(gpu_detection, "ask_driver", lambda selection: gpu_detection.DriverReport([], None))
    monkeypatch.setattr(gpu_detection, "has_directx", lambda: True)
    monkeypatch.setattr(gpu_detection.subprocesses, "output", lambda *command: listed)
    assert detect_gpu() == (Gpu(card, None) if card else None)


@pytest.mark.parametrize(("visible", "real_error"), ON_AN_H100.items())
@with_the_mock_driver
def test_a_value_that_hides_the_only_card_by_mistake_gets_a_note(three_cards, monkeypatch, visible, real_error):
    monkeypatch.setenv("MOCK_CC", "90")
    assert ask_driver({VISIBLE: visible}).error == real_error
    progress = record_progress()
    assert bool(named_gpu(GpuOptions(), {VISIBLE: visible})) == (real_error is None)
    is_a_mistake = real_error is not None and visible not in ("", "-1")
    assert [note.partition(" shows no card")[0] for note in progress.notes] == [f"{VISIBLE}={visible}"] * is_a_mistake
