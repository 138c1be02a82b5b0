"""Made-up releases on a loopback index, and a real reader of them."""

import textwrap
from contextlib import contextmanager

from builder.diagnose.error import Error
from builder.index.releases import Index
from builder.index.uv import Uv
from builder.model.environment import Environment
from builder.model.trial import LibraryFrame, Outcome, Trial
from builder.upstream.reader import ReleaseReader
from tests.unit.loopback_index import serving_index
from tests.unit.recorded_progress import record_progress


class Releases:
    def __init__(self, index, folder):
        self.index = index
        self.folder = folder
        self.progress = record_progress()
        self._versions = {}

    def add(self, package, versions, files, **more):
        """Uploads a wheel with the same files for each of the versions, which are separated by spaces."""
        texts = {path: textwrap.dedent(text) if isinstance(text, str) else text for path, text in files.items()}
        self._versions.setdefault(package, []).extend(versions.split())
        return [self.index.add(package, version, files=texts, **more) for version in versions.split()]

    def reader(self, url=None):
        """Returns a new reader, which knows only what earlier ones have left on disk."""
        index = Index(Uv(self.index.variables | {"UV_DEFAULT_INDEX": url or self.index.url}))
        return ReleaseReader(index, self.folder / "blocks")

    def forecasts(self, error, url=None, **installed):
        found = self.reader(url).forecasts(error, environment(**installed), self._versions.__getitem__)
        return [(forecast.axis, forecast.good, forecast.bad) for forecast in found]

    def between(self, error, axis, good, bad):
        sides = {"good": environment(**{axis: good}), "bad": environment(**{axis: bad})}
        found = self.reader().forecast_between(error, axis, versions=self._versions[axis], **sides)
        return found and (found.good, found.bad)

    def change(self, error, axis, good, bad):
        return self.reader().change_between(error, axis, good=environment(**good), bad=environment(**bad))


def environment(**installed):
    return Environment("3.11.0", {"tensorflow": "2.15.1", **installed})


def error(message, *frames, packages=("pillow",), callees=()):
    library_frames = tuple(LibraryFrame(*frame) for frame in frames)
    trial = Trial(
        outcome=Outcome.EXCEPTION, message=message, library_frames=library_frames, packages=packages, callees=callees
    )
    return Error.of_trial(trial)


@contextmanager
def serving_releases(folder):
    with serving_index() as index:
        index.serves_ranges = True
        releases = Releases(index, folder)
        yield releases
    assert not [note for note in releases.progress.notes if "unexpected" in note], "The reader hid an error."
