"""A Progress that remembers what it was told."""

from builder.model.progress import Progress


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
