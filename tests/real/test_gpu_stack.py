"""One CUDA/cuDNN pair. `make sweep-cuda` does them all."""

from contextlib import contextmanager

import pytest

from builder.model.progress import Progress
from builder.project.locks import read_lock
from builder.resolve.index_settings import download_variables
from builder.resolve.uv import Uv
from builder.store.installer import Installer, entry_names
from builder.store.store import Store
from tests.support import LOCAL, SCRIPTS, envbuild

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("cuda")]
STACK = ("--tf", "2.19", "--gpu", "sm_75")


def verified_and_listed(tensorflow, mock_driver, folder):
    verified = envbuild("verify", "--tf", tensorflow, "--gpu", "sm_75", *LOCAL, "--json", cwd=folder)
    assert verified.code == 0, verified
    options = ("--tf", tensorflow, *LOCAL, "--out", folder, "--json")
    listed = envbuild("run", "lists_gpu.py", *options, cwd=SCRIPTS, env=mock_driver)
    assert listed.json["outcome"] == "pass", listed
    assert "listed: 1" in listed.err
    return verified.json["checks"]


def failed(result):
    assert result.code == 1, result
    return [check["name"] for check in result.json["checks"] if check["status"] == "fail"]


@contextmanager
def hidden(options, role, name, folder):
    """Takes one file out of an installed prefix for a while."""
    assert envbuild("render", *options, cwd=folder).code == 0
    lock = read_lock(folder / ".envbuild/envbuild.lock")
    with Installer(Store(), Uv(download_variables())).installed(lock, Progress()):
        path = Store().path(entry_names(lock)[role]) / name
        moved = path.rename(path.with_name("hidden"))
        try:
            yield
        finally:
            moved.rename(path)


def test_a_stack_verifies_and_tensorflow_lists_the_gpu(mock_driver, tmp_path):
    statuses = {check["name"]: check["status"] for check in verified_and_listed("2.19", mock_driver, tmp_path)}
    for name in ("libcublas.so.12", "libcudnn_cnn.so.9", "ptxas", "libdevice", "TensorFlow has code for sm_75"):
        assert statuses[name] == "pass"
    assert statuses["convolution on the GPU"] == "skip"


def test_a_removed_cudnn_part_fails_verify_by_name(tmp_path):
    with hidden(STACK, "cudnn", "wheels/nvidia/cudnn/lib/libcudnn_adv.so.9", tmp_path):
        assert failed(envbuild("verify", *STACK, *LOCAL, "--json", cwd=tmp_path)) == ["libcudnn_adv.so.9"]


def test_a_gpu_that_tensorflow_does_not_list_is_no_silent_run_on_the_cpu(mock_driver, tmp_path):
    options = (*STACK, *LOCAL, "--out", tmp_path, "--json")
    with hidden(STACK, "cuda", "wheels/nvidia/cusolver/lib/libcusolver.so.11", tmp_path):
        assert envbuild("run", "passes.py", *options, cwd=SCRIPTS, env=mock_driver).json["outcome"] == "no-gpu"


@pytest.mark.docker
def test_the_stack_verifies_in_a_container(tmp_path):
    result = envbuild("verify", *STACK, "--runtime", "docker", cwd=tmp_path)
    assert result.code == 0, result
