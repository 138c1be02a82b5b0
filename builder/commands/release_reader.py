"""Opening a reader of releases whose downloads count toward the store's budget."""

from collections.abc import Iterator
from contextlib import contextmanager

from builder.commands.tools import open_store
from builder.reading.reader import Reader
from builder.resolve.index import Index

_ENTRY = "readings"


@contextmanager
def open_reader(index: Index) -> Iterator[Reader]:
    store = open_store()
    with store.collecting(_ENTRY, label="parts of releases that were read") as folder:
        yield Reader(index, folder)
