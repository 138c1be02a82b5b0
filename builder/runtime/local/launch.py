"""Starting the probe's supervisor as a child process."""

import os
import selectors
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from builder.isolation.sandbox import raise_for_refused_overlays
from builder.runtime.facts import Facts
from builder.runtime.output import Listener

_READ_BYTES = 2**20
_SECONDS_TO_CLEAN_UP = 10


def supervise(sandbox: Sequence[str], scratch: Path, listener: Listener) -> Facts:
    """Runs a command of isolation/sandbox.py, and passes its two streams to the listener until both have ended."""
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(sandbox, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as child,
        selectors.DefaultSelector() as selector,
    ):
        assert child.stdin and child.stdout and child.stderr
        selector.register(child.stdout, selectors.EVENT_READ, listener.events)
        selector.register(child.stderr, selectors.EVENT_READ, listener.output)
        try:
            _read_to_the_end(selector)
        finally:
            child.stdin.close()  # This tells the supervisor to kill the script.
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_CLEAN_UP)
    raise_for_refused_overlays(scratch)
    return listener.facts()


def _read_to_the_end(selector: selectors.BaseSelector) -> None:
    """Passes what each stream delivers to the function that it was registered with."""
    while selector.get_map():
        for stream, _ in selector.select():
            receive = stream.data
            if data := os.read(stream.fd, _READ_BYTES):
                receive(data)
            else:
                selector.unregister(stream.fileobj)
