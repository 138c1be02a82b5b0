"""What each runtime gives a run on the GPU: the user's choice of cards, and the kernels of earlier runs."""

import pytest

from builder.context.runtimes import docker_runtime
from builder.context.wiring import installer_for, open_project, open_store
from builder.model.formats.lock import lock_text
from builder.model.options import ProjectOptions
from builder.runtime.local.runtime import LocalRuntime
from builder.system.files import remove_tree
from tests.real.gpu_stand_in import (
    COMPILE,
    compile_in_a_container,
    compile_in_a_trial,
    drop_requests_for_the_gpu,
    with_empty_cuda,
)
from tests.support import BASE_IMAGE, LOCAL, envbuild, write

pytestmark = [pytest.mark.real, pytest.mark.docker, pytest.mark.xdist_group("cuda")]
SECOND_CARD = "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1"


@pytest.fixture
def lock(tiny_lock, project, mock_driver, monkeypatch):
    """The machine has two cards, and the user has chosen the second."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(mock_driver["LD_LIBRARY_PATH"]))
    monkeypatch.setenv("MOCK_CC", "75,75")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    drop_requests_for_the_gpu(monkeypatch)
    remove_tree(open_store().path("kernels"))
    return with_empty_cuda(tiny_lock)


def local():
    return LocalRuntime(installer_for(open_project(ProjectOptions())))


def docker(**options):
    return docker_runtime(open_project(ProjectOptions()), **options)


def test_trials_and_real_work_each_find_their_own_earlier_kernels_and_see_the_chosen_card(lock, project, monkeypatch):
    write(project, {"a.lock": lock_text(lock)})
    runs = [
        compile_in_a_trial(local(), lock),
        envbuild("exec", "--lock", "a.lock", *LOCAL, "--", "sh", "-c", COMPILE).out.split(),
        compile_in_a_trial(docker(), lock),
        compile_in_a_container(docker(), lock),
        compile_in_a_container(docker(image=BASE_IMAGE), lock),
    ]
    monkeypatch.setenv("ENVBUILD_NO_OVERLAY", "1")
    runs.append(compile_in_a_trial(local(), lock, device="0"))

    kernels, limits, cards = zip(*runs, strict=True)
    assert kernels == ("1", "1", "2", "2", "3", "3")
    assert all(int(limit) >= 2**30 for limit in limits)
    assert cards == ("1", "1", SECOND_CARD, SECOND_CARD, SECOND_CARD, "0")
    assert [entry.size for entry in open_store().entries() if entry.name == "kernels"] == [3 * len("kernel\n")]


def test_the_users_own_cache_is_for_real_work_alone(lock, project, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_CACHE_PATH", str(tmp_path / "mine"))
    monkeypatch.setenv("CUDA_CACHE_MAXSIZE", "1234")
    assert compile_in_a_trial(local(), lock)[:2] == ["1", "1234"]
    assert compile_in_a_trial(docker(), lock)[:2] == ["2", "1234"]
    assert not (tmp_path / "mine").exists()
    assert compile_in_a_container(docker(), lock)[:2] == ["1", "1234"]
    assert (tmp_path / "mine/0/kernels").read_text() == "kernel\n"
