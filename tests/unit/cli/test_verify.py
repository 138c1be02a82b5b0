"""Checking a stack whose libraries are real shared objects with nothing in them."""

import subprocess

import pytest

from builder.catalog.combinations import Combinations
from builder.model.diagnosis import Check, Status
from builder.model.gpu import Gpu
from builder.model.lock import Prefix
from builder.runtime.facts import Facts
from builder.runtime.local.runtime import LocalRuntime
from builder.trial.verify import check_stack
from tests.conftest import program
from tests.support import TF
from tests.unit.locks import a_lock
from tests.unit.wheel_index import index_and_installer


def cublas_12_1(folder):
    source = "int cublasGetProperty(int part, int *value) { *value = (int[]){12, 1, 0}[part]; return 0; }"
    library = folder / "libcublas.so.12"
    subprocess.run([program("gcc"), "-shared", "-fPIC", "-xc", "-", "-o", library], input=source.encode(), check=True)
    return library.read_bytes()


@pytest.fixture(scope="module")
def checks(tmp_path_factory):
    """The checks of a lock for TensorFlow 2.15, whose cuDNN is too old and whose cuBLAS is not the one it names."""
    folder = tmp_path_factory.mktemp("stack")
    with index_and_installer(folder) as (index, installer):
        cublas_files = {"nvidia/cublas/lib/libcublas.so.12": cublas_12_1(folder)}
        cublas = index.publish("nvidia-cublas-cu12", "12.2.5.6", cublas_files)
        cudnn = index.publish("nvidia-cudnn-cu12", "8.6.0")
        stack = {"cuda": Prefix("12.2", wheels=(cublas,)), "cudnn": Prefix("8.6", wheels=(cudnn,))}
        lock = index.lock(**stack, target=Gpu("T4", 75))
        found = check_stack(LocalRuntime(installer), lock, Combinations(TF), gpu=False)
    return {check.name: check for check in found}


def test_a_library_of_another_version_than_its_wheel_fails_with_both_versions(checks):
    detail = "version 12.1.0, and the lock has 12.2.5.6"
    assert checks["libcublas.so.12"] == Check("libcublas.so.12", Status.FAIL, detail)


def test_a_library_that_the_lock_lacks_fails_by_name(checks):
    assert checks["libcusolver.so.11"].status is Status.FAIL


def test_a_cudnn_older_than_the_wheel_needs_fails(checks):
    assert checks["cuDNN is new enough"] == Check("cuDNN is new enough", Status.FAIL, "8.6; the wheel needs 8.9")


def test_without_a_gpu_the_kernels_are_skipped_and_every_check_still_runs(checks):
    assert checks["convolution on the GPU"].status is Status.SKIP
    assert "every check ran" not in checks


class EndingRuntime:
    """It prints something and reports these facts."""

    def __init__(self, facts, output=b""):
        self.facts = facts
        self.output = output

    def run(self, lock, job, log):
        log.write(self.output)
        return self.facts


@pytest.mark.parametrize(
    ("runtime", "detail"),
    [(EndingRuntime(Facts(exit_code=-6), b"Aborted\n"), "Aborted"), (EndingRuntime(Facts()), "the checks stalled")],
    ids=["crashed", "stalled"],
)
def test_checks_that_end_early_do_not_pass(runtime, detail):
    found = check_stack(runtime, a_lock(), Combinations(TF), gpu=False)
    assert found == [Check("every check ran", Status.FAIL, detail)]


def test_the_cudnn_that_the_wheel_was_built_for_is_new_enough():
    found = check_stack(EndingRuntime(Facts(exit_code=0)), a_lock(gpu=True), Combinations(TF), gpu=False)
    assert [check.status for check in found] == [Status.PASS]
