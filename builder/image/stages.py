"""Building a Dockerfile's stages side by side, as BuildKit would. The Docker SDK has the classic builder alone."""

import re
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from functools import partial

from builder.system import threads

_NAMED_STAGE = re.compile(r"^FROM (?P<parent>\S+) AS (?P<name>\w+)\n.*?(?=^FROM )", re.MULTILINE | re.DOTALL)


def build_stages(dockerfile: str, build: Callable[[str], None], *, only: Collection[str] = ()) -> None:
    """Each named stage, or `only` these, goes to `build` as a Dockerfile of its own once its parent is built.

    That leaves them in the layer cache, where the build of the whole file finds them.
    """

    def after(parent: Future[None] | None, text: str) -> None:
        if parent:
            parent.result()
        build(text)

    texts: dict[str, str] = {}
    builds: dict[str, Future[None]] = {}
    for stage in _NAMED_STAGE.finditer(dockerfile):
        name, parent = stage["name"], stage["parent"]
        if only and name not in only:
            continue
        texts[name] = texts.get(parent, "") + stage[0]
        builds[name] = threads.in_background(partial(after, builds.get(parent), texts[name]))
    wait(builds.values())
    for built in builds.values():
        built.result()
