"""Running jobs in an image without an engine: its layers are unpacked, and that folder becomes the job's root."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from builder.image.documents import variables_of
from builder.image.plan import PYTHON_FOLDER
from builder.image.unpacking import path_in, unpack, unpacked_size
from builder.model.lock import Lock
from builder.model.oci import Image
from builder.model.progress import Progress
from builder.runtime import workspace
from builder.runtime.container_environment import ContainerEnvironment, bind
from builder.runtime.container_folders import ContainerFolders
from builder.runtime.container_home import TEMPORARY, home_inside
from builder.runtime.container_trials import PROBE
from builder.runtime.downloads import downloads_for
from builder.runtime.facts import Facts
from builder.runtime.interface import Job, JobRunner
from builder.runtime.listener import Listener
from builder.runtime.local import LocalRuntime
from builder.runtime.local_launch import supervise
from builder.runtime.places import find_places
from builder.runtime.probe_arguments import supervisor_arguments
from builder.store.installer import Installed, path_variables
from builder.store.store import Store
from builder.system import resources
from builder.system.other_root import Bind, OtherRoot, namespaces_are_allowed


@contextmanager
def running_in(image: Image, store: Store, progress: Progress) -> Iterator[JobRunner]:
    """Unpacks the image, and gives what runs jobs in it. Its files are removed when the block ends."""
    store.make_room(unpacked_size(image.layers))
    with store.scratch() as scratch:
        root = scratch / "root"
        with progress.working("Unpacking the layers, to check them", slow=True):
            unpack(image.layers, root)
        if namespaces_are_allowed():
            variables = variables_of(json.loads(image.config.content())["config"])
            yield _InOtherRoot(OtherRoot(root), variables, store, progress)
        else:
            progress.note(
                "This machine has no Docker engine and allows no user namespace, so the checks use the image's Python, "
                "CUDA and packages with this machine's system libraries, and not with those of the image's base."
            )
            yield LocalRuntime(_UnpackedEnvironment(root, store), progress)


class _InOtherRoot:
    """A job sees the image and copies of the user's folders, as it would in a container."""

    def __init__(self, other_root: OtherRoot, variables: dict[str, str], store: Store, progress: Progress) -> None:
        self._other_root = other_root
        self._variables = variables
        self._store = store
        self._progress = progress

    def run(self, lock: Lock, job: Job, progress: Progress) -> Facts:
        places = find_places(job.folders, job.further_paths)
        plans = workspace.plan_copies(places) if places.folders else []
        workspace.announce_read_only(plans, self._progress)
        with downloads_for(self._store, job) as downloads, self._store.scratch(outside=places.folders) as scratch:
            folders = ContainerFolders(job, places, scratch)
            for plan in plans:
                folders.add_copy(plan)
            folders.add_downloads(downloads, overlays=False)
            binds = [Bind(source=str(resources.PROBE), target=PROBE, read_only=True)]
            for mount in folders.finish([bind(path, read_only=True) for path in job.read_only]):
                binds.append(Bind(source=mount["Source"], target=mount["Target"], read_only=mount["ReadOnly"]))
            self._make_links(folders.links)

            environment = ContainerEnvironment(image="", variables=self._variables, has_cuda=bool(lock.cuda))
            variables = environment.variables_with(job.variables, home=home_inside(places), gpu=job.gpu)
            arguments = supervisor_arguments(job, directory=str(job.directory or TEMPORARY), temporary=TEMPORARY)
            words = ["python", f"{PROBE}/site/sitecustomize.py", *arguments]
            command = self._other_root.command(words, variables, scratch, binds=binds)
            facts = supervise(command, os.environ, Listener(progress))
            folders.keep_written()
            downloads.share(facts)
        return facts

    def _make_links(self, links: dict[str, str]) -> None:
        for name, target in links.items():
            link = path_in(self._other_root.root, name)
            if not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)


class _UnpackedEnvironment:
    """Offers the image's prefixes to the local runtime, in place of those in the store."""

    def __init__(self, root: Path, store: Store) -> None:
        self.store = store
        self._root = root

    @contextmanager
    def installed(self, lock: Lock, progress: Progress) -> Iterator[Installed]:
        python = path_in(self._root, PYTHON_FOLDER)
        if lock.cuda:
            variables = path_variables(str(python), str(python.with_name("cuda")), str(python.with_name("cudnn")))
        else:
            variables = path_variables(str(python), None, None)
        yield Installed(venv=python, read_only=(python.parent,), variables=variables)
