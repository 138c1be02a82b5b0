"""The commands that an answer prints mean the same after later commands."""

from pathlib import Path

from builder.context.environment_files import write_environment
from builder.context.suggested_commands import exec_command, options_to_start_from, with_lasting_files
from builder.model.options import ProjectOptions, RuntimeOptions
from builder.project.locks import read_lock
from builder.project.program import Program
from builder.system.results_folder import ResultsFolder
from tests.unit.locks import a_lock, package

FIRST = a_lock()
LATER = a_lock(packages=(package("tensorflow", "2.10.1"),))


def train_now(lock, results):
    write_environment(lock, results, code={})
    return exec_command(lock, ProjectOptions(), RuntimeOptions(), results, Program(arguments=("train.py",)), ())


def lock_after(option, words):
    return read_lock(Path(words[words.index(option) + 1]))


def test_the_lines_keep_their_lock_when_the_folder_gets_another(project):
    results = ResultsFolder(Path(".envbuild"))
    first = train_now(FIRST, results)
    migrate = options_to_start_from(FIRST, Path("old.txt"), results)
    later = train_now(LATER, results)
    assert [lock_after("--lock", first), lock_after("--good", migrate)] == [FIRST, FIRST]
    assert lock_after("--lock", later) == LATER
    assert migrate[-2:] == ["-r", "old.txt"]
    assert train_now(FIRST, results) == first


def test_a_file_of_the_results_that_the_user_named_is_kept_for_the_repeated_command(project):
    results = ResultsFolder(Path(".envbuild"))
    write_environment(FIRST, results, code={})
    typed = [
        "bisect",
        "--lock",
        ".envbuild/envbuild.lock",
        "--good=.envbuild/envbuild.lock",
        "--",
        ".envbuild/Dockerfile",
    ]
    words = with_lasting_files(typed, results)
    write_environment(LATER, results, code={})
    assert lock_after("--lock", words) == FIRST
    assert words[3:] == [f"--good={words[2]}", *typed[4:]]
