"""`auto` trusts an engine only once a container has run there as a trial's would."""

import secrets
from dataclasses import replace
from types import SimpleNamespace

import pytest

from builder.context.runtimes import choose_runtime
from builder.context.wiring import open_project, open_store
from builder.model.errors import EngineFault
from builder.model.options import ProjectOptions, RuntimeOptions
from builder.runtime.docker.runtime import check_engine
from builder.system.containers import idle_container
from builder.system.engine import LABEL, Engine
from tests.real.gpu_stand_in import drop_requests_for_the_gpu
from tests.support import BASE_IMAGE
from tests.unit.locks import a_lock
from tests.unit.recorded_progress import record_progress

pytestmark = [pytest.mark.real, pytest.mark.docker, pytest.mark.usefixtures("project")]


def chosen(*, image=BASE_IMAGE, gpu=False, runtime="auto"):
    """Returns the name of the runtime, and what was said of it."""
    lock = replace(a_lock(gpu=gpu), base_image=image)
    origin = SimpleNamespace(lock=lock, project=open_project(ProjectOptions()), image=None)
    progress = record_progress()
    return choose_runtime(origin, RuntimeOptions(runtime=runtime), gpu=gpu).name, *progress.notes


@pytest.fixture
def image_that_runs_nothing():
    """Its shell ends at once with the words that every program does under Docker from the snap."""
    engine = Engine()
    name = f"envbuild-test-refusing:{secrets.token_hex(4)}"
    refusing = r"#!/bin/dash\necho exec /bin/sh: operation not permitted >&2\n"
    with idle_container(engine, BASE_IMAGE, labels={LABEL: "test"}) as container:
        command = f"printf '{refusing}' > /usr/local/bin/sh && chmod +x /usr/local/bin/sh"
        engine.api.exec_start(engine.api.exec_create(container, ["dash", "-c", command]))
        engine.api.commit(container, *name.split(":"))
    yield name
    engine.api.remove_image(name)


def test_an_engine_that_works_is_chosen():
    assert chosen() == ("docker", "Runtime: docker.")


def test_an_engine_whose_containers_run_nothing_is_passed_over_with_its_own_words(image_that_runs_nothing):
    name, note = chosen(image=image_that_runs_nothing)
    assert name == "local"
    assert "Docker cannot run a program" in note and "operation not permitted" in note


def test_an_engine_that_drops_the_request_for_the_gpu_is_passed_over(monkeypatch):
    drop_requests_for_the_gpu(monkeypatch)
    note = "Runtime: local. Docker started a container without the GPU that was asked for."
    assert chosen(gpu=True) == ("local", note)
    with pytest.raises(EngineFault, match="without the GPU"):
        chosen(gpu=True, runtime="docker")


def test_a_container_that_cannot_write_in_our_folders_fails_the_check(monkeypatch):
    """So it is where the engine maps its users to other ids."""
    monkeypatch.setattr(Engine, "user", "54321:54321")
    monkeypatch.setattr(Engine, "groups", [])
    with pytest.raises(EngineFault, match=r"cannot use the files in .*Permission denied"):
        check_engine(Engine(), open_store(), BASE_IMAGE, gpu=False, uses_directml=False, memory=None)
