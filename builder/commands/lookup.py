"""`envbuild explain --lookup` reads the releases behind a logged error, to name a pin."""

import re

from builder.commands.explain import Explanation
from builder.context.wiring import open_reader
from builder.diagnose.missing_names import complaint_in
from builder.diagnose.owners import installed_path
from builder.index.releases import Index
from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.model.environment import TENSORFLOW
from builder.model.logged_error import LoggedError
from builder.model.trial import LibraryFrame
from builder.model.upstream import Suggestion
from builder.trial.exceptions import real_error
from builder.upstream.errors import Error, package_with

_CALLED_NAME = re.compile(r"(\w+)\(")


def look_up(explanation: Explanation) -> Suggestion | None:
    """A message alone is looked up only if the diagnosis blames the environment.

    For a mistake in the script, it would lead to an older release that merely words the error differently.
    """
    if not explanation.error:
        return None
    error = _as_error(explanation.error)
    blames_the_environment = any(cause.side == "environment" for cause in explanation.causes)
    if not (blames_the_environment or complaint_in(error.message)):
        return None
    versions = dict(explanation.packages)
    if tensorflow := explanation.found.get(TENSORFLOW):
        versions[TENSORFLOW] = tensorflow
    index = Index(Uv(download_variables()))
    with open_reader(index) as reader:
        return reader.suggestion_for(error, versions)


def _as_error(logged: LoggedError) -> Error:
    """An error on the user's own line names no package, and is then most often about TensorFlow."""
    frames: list[LibraryFrame] = []
    for frame in logged.frames:
        if frame.owner is None:
            frames = []
        elif path := installed_path(frame.file):
            frames.append(LibraryFrame(path, frame.line or 0, frame.function))
    callees = []
    for frame in reversed(logged.frames[-2:]):
        callees += _CALLED_NAME.findall(frame.source or "")
    packages = [package_with(frame.file) for frame in reversed(frames)]
    message = real_error(logged.type, logged.message)
    return Error(message=message, frames=tuple(frames), callees=tuple(callees), packages=(*packages, TENSORFLOW))
