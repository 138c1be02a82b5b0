"""A Progress that remembers what it was told."""

from contextlib import ExitStack

from builder.system.progress import Progress, reported_to

recordings = ExitStack()


class RecordedProgress(Progress):
    def __init__(self):
        self.notes = []
        self.details = []
        self.downloads = []
        self.printed = b""

    def note(self, text):
        self.notes.append(text)

    def detail(self, text):
        self.details.append(text)

    def download(self, what, size):
        self.downloads.append(size)

    def output(self, data):
        self.printed += data


def record_progress(progress=None):
    """Reports all progress to a new recorder, or to the one given, until the test ends."""
    return recordings.enter_context(reported_to(progress or RecordedProgress()))
