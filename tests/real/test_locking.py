"""From what a project declares to a lock, through the real indexes."""

import subprocess

import pytest

from tests.support import KERAS_2, envbuild, write

pytestmark = pytest.mark.real


def test_rendering_again_keeps_the_pins_until_upgrade(project):
    def tqdm(requirement, *options):
        write(project, {"requirements.txt": f"tensorflow==2.10.1\n{requirement}"})
        return envbuild("render", "--gpu", "none", "--save", "--json", *options).json["environment"]["packages"]["tqdm"]

    assert [tqdm("tqdm==4.60.0"), tqdm("tqdm"), tqdm("tqdm", "--upgrade")] == ["4.60.0", "4.60.0", "4.64.1"]
    assert "://" not in (project / "envbuild.lock").read_text()


def test_a_git_requirement_is_locked_to_its_commit_and_a_local_package_is_importable(project, tmp_path):
    repository = write(tmp_path / "tools", {"tools.py": "", "setup.py": "__import__('setuptools').setup(name='tools')"})
    git = ["git", "-C", repository, "-c", "user.name=a", "-c", "user.email=a@b"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm."]):
        subprocess.run([*git, *words], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    requirements = f"tools @ git+file://{repository}\n-e ."
    write(project, {"requirements.txt": requirements, "src/mine.py": "", "train.py": "import tools, mine"})
    assert envbuild("render", *KERAS_2, "--save").code == 0
    assert commit in (project / "envbuild.lock").read_text()
    result = envbuild("run", "train.py", env={"DOCKER_HOST": f"unix://{tmp_path}/none.sock"})
    assert result.code == 0, result
    assert "Runtime: local. No Docker engine answers." in result.err


def test_a_free_mix_locks_with_a_warning_that_names_the_tested_one(project):
    result = envbuild("render", "--tf", "2.7.0", "--cuda", "11.5", "--cudnn", "8.3", "--gpu", "rtx 3070ti", "--json")
    assert (result.json["environment"]["cuda"], result.json["environment"]["cudnn"]) == ("11.5", "8.3")
    assert "built for CUDA 11.2 and cuDNN 8.1" in result.err


def test_an_amd_card_gets_directml_marked_unverified(project):
    result = envbuild("render", "--gpu", "Radeon RX 580", "--json")
    packages = result.json["environment"]["packages"]
    assert (packages["tensorflow-cpu"], "tensorflow-directml-plugin" in packages) == ("2.10.0", True)
    assert "unverified" in result.err
