"""The download folders of a trial on a remote engine. They are links to folders that the node's store lends it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from builder.model.progress import Progress
from builder.runtime.container_home import TEMPORARY, home_folder
from builder.runtime.downloads import KINDS, shows_whole_downloads
from builder.runtime.facts import Facts
from builder.runtime.interface import Job
from builder.runtime.places import Places
from builder.runtime.volume_downloads import keep_downloads, lend_download_folders
from builder.store.node import Node, held
from builder.system import host


@dataclass(frozen=True)
class LentDownloads:
    links: dict[str, str]
    """The links to make in the container, each with the path that it leads to."""
    share: Callable[[Facts], None]
    """It keeps the trial's new downloads, unless the trial may have ended in the middle of one."""


@contextmanager
def lent_downloads(node: Node | None, job: Job, places: Places, progress: Progress) -> Iterator[LentDownloads]:
    """A trial in a finished image has no node. It gets no folders, and neither do envbuild's own scripts."""
    if not (node and job.folders):
        yield LentDownloads(links={}, share=lambda facts: None)
        return
    with held(node.stream(lend_download_folders, progress)) as lent:

        def share(facts: Facts) -> None:
            if shows_whole_downloads(facts):
                list(node.stream(keep_downloads, progress, lent))

        yield LentDownloads(links=_links(job, places, lent), share=share)


def _links(job: Job, places: Places, lent: str) -> dict[str, str]:
    """A download folder that is among the user's folders, or holds one of them, is left as it is."""
    links = {}
    users_paths = (*places.folders, *places.files, *places.links, *job.read_only)
    for kind in KINDS:
        target = kind.folder(job.variables, home=home_folder(places), temporary=Path(TEMPORARY))
        if any(target.is_relative_to(path) or path.is_relative_to(target) for path in users_paths):
            continue
        inside = host.inside(target) if target.is_absolute() else target.as_posix()
        links[inside] = f"{lent}/{kind.name}"
    return links
