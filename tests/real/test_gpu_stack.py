"""One CUDA/cuDNN pair. `make sweep-cuda` does them all."""

import os
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.project.locks import read_lock
from builder.store.entry_names import Role, entry_names
from builder.store.file_manifests import Hasher
from builder.store.installer import Installer
from builder.store.sealed_entries import SealedEntries
from builder.store.store import Store
from builder.system.files import remove_tree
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
def stack_without(file, role, options, folder):
    """Gives a function that runs envbuild on this stack, from a temporary store where one prefix lacks the file."""
    assert envbuild("render", *options, cwd=folder).code == 0
    lock_path = folder / ".envbuild/envbuild.lock"
    lock = read_lock(lock_path)
    names = entry_names(lock)
    real = Store()
    temporary = Store(folder / "cache")

    def run(*arguments, cwd=folder, env=None):
        variables = {**(env or {}), "ENVBUILD_CACHE_DIR": folder / "cache"}
        return envbuild(*arguments, "--lock", lock_path, *LOCAL, "--json", cwd=cwd, env=variables)

    def copy_entry(name, copy):
        def left_out(parent, children):
            return [child for child in children if Path(parent, child) == real.path(names[role]) / file]

        shutil.copytree(real.path(name), copy, symlinks=True, ignore=left_out, copy_function=link, dirs_exist_ok=True)

    # The venv names the real store's Python by its path, so that is held, and needs no copy.
    with Installer(real, Uv(download_variables())).installed(lock):
        try:
            # The file is left out before the entry is sealed, or envbuild would repair it.
            sealed = SealedEntries(temporary, Hasher())
            sealed.ensure(names[Role.PYTHON], lambda _: None, label="Python")
            for name in (names[Role.CUDA], names[Role.CUDNN], names[Role.VENV]):
                sealed.ensure(name, partial(copy_entry, name), label=name)
            yield run
        finally:
            remove_tree(temporary.root)


def link(source, destination):
    try:
        os.link(source, destination)
    except OSError:  # The temporary folder is on another file system.
        shutil.copy2(source, destination)


def test_a_stack_verifies_and_tensorflow_lists_the_gpu(mock_driver, tmp_path):
    statuses = {check["name"]: check["status"] for check in verified_and_listed("2.19", mock_driver, tmp_path)}
    for name in ("libcublas.so.12", "libcudnn_cnn.so.9", "ptxas", "libdevice", "TensorFlow has code for sm_75"):
        assert statuses[name] == "pass"
    assert statuses["convolution on the GPU"] == "skip"


def test_a_removed_cudnn_part_fails_verify_by_name(tmp_path):
    with stack_without("wheels/nvidia/cudnn/lib/libcudnn_adv.so.9", Role.CUDNN, STACK, tmp_path) as run:
        assert failed(run("verify")) == ["libcudnn_adv.so.9"]


def test_a_gpu_that_tensorflow_does_not_list_is_no_silent_run_on_the_cpu(mock_driver, tmp_path):
    with stack_without("wheels/nvidia/cusolver/lib/libcusolver.so.11", Role.CUDA, STACK, tmp_path) as run:
        result = run("run", "passes.py", "--gpu", "sm_75", "--out", tmp_path / "out", cwd=SCRIPTS, env=mock_driver)
    assert result.json["outcome"] == "no-gpu", result
    assert "Cannot dlopen some GPU libraries" in result.err


@pytest.mark.docker
def test_the_stack_verifies_in_a_container(tmp_path):
    result = envbuild("verify", *STACK, "--runtime", "docker", cwd=tmp_path)
    assert result.code == 0, result
