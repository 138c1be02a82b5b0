"""Writing an environment that trains while the search still runs, and taking it back if it was only lucky."""

from builder.commands.answer_files import write_no_answer
from builder.commands.environment_files import write_environment
from builder.model.lock import LOCK_NAME, Lock
from builder.project.locks import read_lock
from builder.system import host, progress
from builder.system.results_folder import ResultsFolder


class EarlyLock:
    def __init__(self, results: ResultsFolder, *, search_goes_on: bool) -> None:
        self._results = results
        self._search_goes_on = search_goes_on
        self._written: Lock | None = None
        self._replaced: Lock | None = None
        """The lock that was in the folder before the search."""

    def write(self, lock: Lock) -> None:
        if lock == self._written:
            return
        path = self._results.path / LOCK_NAME
        if not self._written:
            write_no_answer(self._results)
            self._replaced = read_lock(path) if self._results.wrote(LOCK_NAME) else None
        write_environment(lock, self._results, code={})
        self._written = lock
        text = f"An environment that has trained is in {host.shown(path)}."
        if self._search_goes_on:
            text += " Ctrl-C now keeps it; the rest finds the exact releases."
        progress.note(text)

    def take_back(self) -> None:
        """Leaves the folder with the environment that it had before, or with none."""
        if self._written and self._replaced:
            write_environment(self._replaced, self._results, code={})
        elif self._written:
            self._results.write({})
