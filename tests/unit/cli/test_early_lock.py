"""The lock that is written while a search still runs."""

from builder.commands.bisect import EarlyLock
from builder.context.environment_files import write_environment
from builder.project.locks import read_lock
from builder.system.results_folder import ResultsFolder
from tests.unit.locks import a_lock, package
from tests.unit.recorded_progress import record_progress

TRAINS = a_lock(packages=(package("tensorflow", "2.10.1"),))


def test_it_is_written_and_announced_once(tmp_path):
    progress = record_progress()
    early = EarlyLock(ResultsFolder(tmp_path), search_goes_on=True)
    early.write(TRAINS)
    early.write(TRAINS)
    assert read_lock(tmp_path / "envbuild.lock") == TRAINS
    assert len(progress.notes) == 1 and "Ctrl-C now keeps it" in progress.notes[0]


def test_a_lucky_pass_leaves_no_lock(tmp_path):
    early = EarlyLock(ResultsFolder(tmp_path), search_goes_on=True)
    early.write(TRAINS)
    early.restore()
    assert not (tmp_path / "envbuild.lock").exists()


def test_a_lucky_pass_gives_the_earlier_lock_back(tmp_path):
    results = ResultsFolder(tmp_path)
    write_environment(a_lock(), results, code={})
    early = EarlyLock(results, search_goes_on=True)
    early.write(TRAINS)
    early.restore()
    assert read_lock(tmp_path / "envbuild.lock") == a_lock()
