"""The line that mends the user's own installation."""

from dataclasses import replace
from pathlib import Path

from builder.context.answer_files import write_answer
from builder.context.wiring import open_project
from builder.model.options import Pins, ProjectOptions
from builder.report.actions import actions
from builder.report.fix_in_place import fix_in_place
from builder.report.shells import Shell
from builder.search.verdict import Verdict, VerdictKind
from builder.system.results_folder import ResultsFolder
from tests.support import write
from tests.unit.locks import a_lock
from tests.unit.results import a_result


def line_for(origin, lock, folder):
    verdict = Verdict(VerdictKind.FIXED, recommended=lock.environment)
    result = replace(a_result(folder), verdict=verdict, origin=origin, recommended=lock)
    return fix_in_place(result, lock.environment, Shell())


def test_another_cudnn_is_installed_with_its_wheels(project):
    lock = a_lock(gpu=True)
    line = line_for(replace(lock.environment, cudnn="9.3"), lock, project)
    assert line == "pip install --no-deps -r pins.txt  # with cuDNN 8.9"

    write(project, {"train.py": ""})
    write_answer(lock, open_project(ProjectOptions(words=("train.py",))), Pins(), ResultsFolder(Path("out")))
    assert {"tensorflow==2.15.1", "nvidia-cudnn-cu12==8.9.7.29"} <= set(Path("out/pins.txt").read_text().split())


def test_a_package_that_is_in_the_way_is_uninstalled(project):
    lock = a_lock()
    origin = replace(lock.environment, packages={**lock.environment.packages, "jax": "0.4.0"})
    assert line_for(origin, lock, project) == "pip uninstall -y jax"


def test_on_windows_a_line_that_the_shells_spell_differently_comes_for_each(project):
    lock = replace(a_lock(gpu=True), variables={"TF_USE_LEGACY_KERAS": "1"})
    origin = replace(lock.environment, python="3.12.1", cudnn="9.3", variables={})
    verdict = Verdict(VerdictKind.FIXED, recommended=lock.environment)
    result = replace(a_result(project), verdict=verdict, origin=origin, recommended=lock, native_windows=True)
    assert dict(actions(replace(result, pins_file=r"my results\pins.txt"))) == {
        "Train now": "envbuild exec -- python train.py",
        "Fix in place, untested on Windows (cmd.exe)": (
            r'py -3.11 -m venv .venv-3.11 && .\.venv-3.11\Scripts\activate && pip install -r "my results\pins.txt"'
            ' && set "TF_USE_LEGACY_KERAS=1" & rem with cuDNN 8.9'
        ),
        "Fix in place, untested on Windows (PowerShell)": (
            r"py -3.11 -m venv .venv-3.11; if ($?) { .\.venv-3.11\Scripts\activate; if ($?) { "
            r'pip install -r "my results\pins.txt"; if ($?) { '
            "$env:TF_USE_LEGACY_KERAS = '1' } } }  # with cuDNN 8.9"
        ),
    }
