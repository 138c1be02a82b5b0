"""A lock of a release opens whole, and gives the image that it gave then."""

import hashlib
import shlex
import shutil

import pytest

from tests.released.support import RELEASE, for_each_release, read_json
from tests.support import assert_refused, envbuild, native, write

pytestmark = pytest.mark.usefixtures("own_store")
each_lock = for_each_release(lambda release: sorted(path.name for path in release.glob("locks/*")))
HOW_IT_IS_BUILT = ("Dockerfile", ".dockerignore", "install_prefix.py", "compile_bytecode.py")
"""These files may change from release to release, as long as the image that they describe does not."""


def settings_in(dockerfile):
    """Returns the base, variables, labels, user, folder and command of the image that a Dockerfile makes."""
    final_stage = "FROM " + dockerfile.replace("\\\n", " ").rpartition("\nFROM ")[2]
    settings = {"ENV": {}, "LABEL": {}}
    for line in final_stage.splitlines():
        instruction, _, rest = line.partition(" ")
        if instruction in ("ENV", "LABEL"):
            settings[instruction] |= dict(word.split("=", 1) for word in shlex.split(rest))
        elif instruction in ("FROM", "USER", "WORKDIR", "CMD"):
            settings[instruction] = rest
    return settings


def copied_to(dockerfile):
    final_stage = dockerfile.rpartition("\nFROM ")[2]
    return {line.split()[-1] for line in final_stage.splitlines() if line.startswith("COPY")}


@each_lock
def test_a_lock_renders_to_the_environment_that_the_release_rendered(release, name, project):
    released = release / "locks" / name
    result = envbuild("render", "--lock", released / "envbuild.lock", "--json")
    assert result.code == 0, result
    rendered = project / ".envbuild"
    assert (rendered / "envbuild.lock").read_text() == (released / "envbuild.lock").read_text()

    expected = read_json(released / "rendered.json")
    environment = result.json["environment"]
    assert ("revisions" in environment) == (name == "sources")
    if release == RELEASE:  # The field came later.
        environment.pop("revisions", None)
    assert environment == expected["environment"]
    assert set(result.json["files"]) >= set(map(native, expected["sha256"]))
    for file, digest in expected["sha256"].items():
        if not file.endswith(HOW_IT_IS_BUILT):
            assert hashlib.sha256((project / file).read_bytes()).hexdigest() == digest, file


@each_lock
def test_a_locks_image_keeps_the_releases_paths_user_variables_and_labels(release, name, project):
    released = (release / "locks" / name / "Dockerfile").read_text()
    assert envbuild("render", "--lock", release / "locks" / name / "envbuild.lock").code == 0
    dockerfile = (project / ".envbuild/Dockerfile").read_text()
    expected = settings_in(released)
    if release == RELEASE and name.startswith("cuda"):  # Its images missed the driver on Google Kubernetes Engine.
        expected["ENV"]["LD_LIBRARY_PATH"] += ":/usr/local/nvidia/lib64"
    assert settings_in(dockerfile) == expected
    assert copied_to(dockerfile) == copied_to(released)


@for_each_release(lambda release: sorted(path.parent.name for path in release.glob("locks/*/requirements.txt")))
def test_a_projects_lock_still_matches_the_requirements_that_it_was_made_from(release, name, project):
    shutil.copy(release / "locks" / name / "envbuild.lock", project)
    shutil.copy(release / "locks" / name / "requirements.txt", project)
    result = envbuild("render", "--locked")
    assert result.code == 0, result


def test_a_projects_lock_no_longer_matches_once_the_requirements_change(project):
    shutil.copy(RELEASE / "locks/cpu/envbuild.lock", project)
    requirements = (RELEASE / "locks/cpu/requirements.txt").read_text()
    write(project, {"requirements.txt": requirements.replace("numpy==1.23.5", "numpy==1.23.4")})
    assert_refused(envbuild("render", "--locked"), 1, "numpy==1.23.4")
