"""A job under isolation, on any runtime: what it may see, and running it again where it was refused a write.

A runtime that cannot mount points the job at copies of its folders instead, with `moved_below`.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

from builder.isolation.copies import REFUSED_BY_AN_OVERLAY, Copies, RefusalWatch
from builder.isolation.disk import Disk
from builder.isolation.places import (
    SHARED_MEMORY_FOLDER,
    TEMPORARY,
    Places,
    Privacy,
    belongs_to_system,
    container_home,
    find_places,
    is_within,
)
from builder.isolation.plan import Abilities, Mount, MountKind, View, mount_at, plan
from builder.isolation.sandbox import OverlaysRefused
from builder.isolation.workspace import Workspace
from builder.model.errors import InputError
from builder.model.variables import IMPORT_PATH
from builder.model.wording import some_of
from builder.project.run_folders import is_shared_parent
from builder.runtime.downloads import Downloads
from builder.runtime.facts import Facts
from builder.runtime.interface import Job
from builder.runtime.output import Listener, OutputLog
from builder.store.store import Store
from builder.system import host, progress

NOT_FROM_A_FILE = ("ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "TypeError", "SyntaxError")
"""The errors that a file which the script could not read or write cannot explain."""
_MOST_REPEATS = 4


@dataclass(frozen=True, kw_only=True)
class Run:
    """One run of a job, for a runtime to carry out."""

    job: Job
    view: View
    mounts: Sequence[Mount]
    scratch: Path
    listener: Listener

    @cached_property
    def by_target(self) -> dict[Path, Mount]:
        return {mount.target: mount for mount in self.mounts}

    @property
    def is_writable(self) -> dict[str, bool]:
        """The rules for the probe's write guard: whether each folder is writable.

        There are none if the script can write wherever it is likely to.
        """
        rules = {}
        for mount in self.mounts:
            around = mount_at(mount.target.parent, self.by_target)
            is_writable = mount.kind is not MountKind.READ_ONLY
            if not around or around is mount or is_writable == (around.kind is MountKind.READ_ONLY):
                rules[host.inside(mount.target)] = is_writable
        has_overlays = any(mount.kind is MountKind.OVERLAY for mount in self.mounts)
        is_needed = _read_only_places(self.mounts, self.view.places) or (self.view.whole_machine and not has_overlays)
        return rules if is_needed else {}


Scratch = Callable[..., AbstractContextManager[Path]]
CarryOut = Callable[[Run], tuple[Facts, Workspace]]


class IsolatedRuns:
    """The isolated runs of one runtime. It remembers which overlays were refused, and what scripts write to."""

    def __init__(self, store: Store, abilities: Abilities, *, whole_machine: bool = False) -> None:
        self._store = store
        self._abilities = replace(abilities, overlays=abilities.overlays and not os.environ.get("ENVBUILD_NO_OVERLAY"))
        self._whole_machine = whole_machine
        self._places = cache(self._find_places)
        self._copies = cache(self._first_copies)

    def view_of(self, job: Job, own: View) -> View:
        """Adds what the job may see of the user's files to `own`, which has what the runtime needs itself."""
        places = self._places(job.directory, tuple(job.folders), tuple(job.further_paths), tuple(job.mounts))
        _refuse_withheld_code(job, places)
        private = _machines_private_folders(job) if self._whole_machine else containers_private_folders(job.folders)
        own_files = {} if self._whole_machine else {path: path for path in job.read_only}
        return replace(
            own,
            places=places,
            whole_machine=self._whole_machine,
            private=[*own.private, *private],
            patched=job.patched,
            read_only={**own.read_only, **own_files},
        )

    def run(
        self,
        job: Job,
        own: View,
        carry_out: CarryOut,
        log: OutputLog,
        *,
        scratch: Scratch | None = None,
    ) -> Facts:
        """Has `carry_out` run the job, and run it again on more copies if read-only files may have got in its way.

        `own` has what the runtime itself needs to see. `scratch` takes the place of `Store.scratch`.
        """
        view = self.view_of(job, own)
        copies = self._copies(view.places)
        run_with = partial(self._run_until_unrefused, job, view, carry_out, log, scratch or self._store.scratch)
        facts, read_only = run_with(copies)
        if not _is_the_scripts_own_error(facts) or copies.has_tried_all:
            return facts
        # The script may have asked whether it can write, or have met a link where it expects a file.
        copies.has_tried_all = True
        more_copies = copies.with_all_that_fit(path for path in read_only if path.name != ".git")
        if more_copies.copied == copies.copied:
            return facts
        progress.note("The script failed beside files that the trial could only read, so it runs again on copies.")
        on_copies, _ = run_with(more_copies)
        if _ending_of(on_copies) != _ending_of(facts):
            copies.copied |= more_copies.copied
        return on_copies

    def _run_until_unrefused(
        self, job: Job, view: View, carry_out: CarryOut, log: OutputLog, scratch: Scratch, copies: Copies
    ) -> tuple[Facts, list[Path]]:
        """Runs the job, and repeats it with copies of what it was refused a write to, while that adds any.

        Returns the last run's facts, and those of the user's files and folders that were read-only in it.
        """
        repeats = 0
        while True:
            downloads = Downloads(self._store, job, view)
            with downloads.held(), scratch(outside=view.places.folders) as folder:
                view = replace(
                    view,
                    merged=downloads.sources,
                    left_out=downloads.unpacked_again(),
                    never_copied=[self._store.root, folder],
                    copied=set(copies.copied),
                    divided=set(copies.divided),
                )
                watch = RefusalWatch()
                listener = Listener(log, watch.output)
                run = Run(job=job, view=view, mounts=self._plan(view), scratch=folder, listener=listener)
                try:
                    facts, workspace = carry_out(run)
                except OverlaysRefused as refusal:
                    self._give_up_overlays(refusal.folders)
                    continue
                for caught in facts.caught:  # The script may have printed nothing of these.
                    watch.output(f"{caught.chain[0].message}\n".encode(errors="replace"))
                refused = self._users_targets(map(host.outside, listener.refused), run)
                copies.grow(
                    [*refused, *self._refusals_in_output(run, watch)], run.by_target, is_first_refusal=not repeats
                )
                if repeats == _MOST_REPEATS or (copies.copied, copies.divided) == (view.copied, view.divided):
                    if job.folders:
                        workspace.keep_written(job.folders[0], job.keep_files_in)
                    downloads.share(facts, workspace)
                    facts = replace(facts, refused_writes=_relevant_refusals(refused, run, facts))
                    return facts, _read_only_places(run.mounts, view.places)
            repeats += 1
            progress.note("The script changes files that the trial could only read, so it runs again on copies.")

    def _plan(self, view: View) -> list[Mount]:
        mounts = plan(view, self._abilities, Disk())
        read_only = [host.shown(path) for path in _read_only_places(mounts, view.places) if path.name != ".git"]
        if view.places.folders and not self._abilities.overlays:
            progress.note("No overlay file system here, so each trial works on a copy of your small files.")
        if read_only and not view.copied:
            names = some_of(read_only, most=5)
            progress.note(f"Too big to copy ahead, and so read-only until the script writes there: {names}.")
        return mounts

    def _give_up_overlays(self, folders: frozenset[Path]) -> None:
        """Plans no more overlays on these folders, or none at all if no folder is named."""
        abilities = self._abilities
        refused = abilities.refused_overlays | folders
        self._abilities = replace(abilities, overlays=abilities.overlays and bool(folders), refused_overlays=refused)

    def _users_targets(self, paths: Iterable[Path], run: Run) -> set[Path]:
        """Returns the mount targets of those paths that the user could write to outside the trial."""
        # Where a link stands for a read-only mount, the script is refused at the mount's source.
        by_source = {mount.source: mount for mount in run.mounts if mount.kind is MountKind.READ_ONLY}
        targets = set()
        for path in paths:
            linked = mount_at(path, by_source)
            target = linked.target / path.relative_to(linked.source) if linked else path
            around = mount_at(target, run.by_target)
            source = around.source_of(target) if around and around.sources else target
            is_ours = target.is_relative_to(self._store.root) and not run.view.places.holds(target)
            if not is_ours and (os.access(source, os.W_OK) or os.access(source.parent, os.W_OK)):
                targets.add(target)
        return targets

    def _refusals_in_output(self, run: Run, watch: RefusalWatch) -> list[Path]:
        """Returns the paths that the script's output suggests copying. Some errors name none, so those get a guess."""
        named = self._users_targets(watch.named_paths(run.job.directory), run) if run.job.directory else set()
        if self._has_limited_overlays() and any(map(REFUSED_BY_AN_OVERLAY.search, watch.lines)):
            without_overlays = plan(View(places=run.view.places), Abilities(overlays=False), Disk())
            return [*named, *(mount.target for mount in without_overlays if mount.kind is MountKind.COPY)]
        if any("rmtree on a symbolic link" in line for line in watch.lines):
            return _read_only_places(run.mounts, run.view.places)
        return [path for path in named if (at := mount_at(path, run.by_target)) and at.kind is MountKind.READ_ONLY]

    def _has_limited_overlays(self) -> bool:
        """Tells whether the overlays are an ordinary user's, which refuse some writes (isolation/copies.py)."""
        return self._whole_machine and self._abilities.overlays and not self._abilities.overlays_above_disks

    def _first_copies(self, places: Places) -> Copies:
        copies = Copies(places, self._store.root)
        if self._has_limited_overlays():
            copies.add_what_others_own()
        return copies

    def _find_places(
        self, directory: Path | None, folders: tuple[Path, ...], further: tuple[Path, ...], named: tuple[Path, ...]
    ) -> Places:
        if self._whole_machine or not directory:
            return find_places(folders, further)
        # A folder that is withheld may hold the working folder, or one that the user has named.
        places = find_places([directory, *folders, *named], further, Privacy(directory, named))
        _announce(places, directory)
        return places


def containers_private_folders(folders: Sequence[Path]) -> list[Path]:
    """Returns the home and the folder above the project, which an engine would otherwise make as root's."""
    private = [container_home(folders), *_above_the_project(folders)]
    return [folder for folder in private if folder != TEMPORARY and not belongs_to_system(folder)]


def moved_below(root: Path, folders: Iterable[Path], job: Job) -> Job:
    """Returns the job with every mention of these folders, or of a path in one, pointed at the same below `root`."""
    move = path_mover(root, folders)
    return replace(
        job,
        arguments=[move(argument) for argument in job.arguments],
        settings=replace(job.settings, check=job.settings.check and move(job.settings.check)),
        variables={name: move(value) for name, value in job.variables.items()},
        directory=job.directory and Path(move(str(job.directory))),
        folders=[Path(move(str(folder))) for folder in job.folders],
        further_paths=[Path(move(str(path))) for path in job.further_paths],
    )


def path_mover(root: Path, folders: Iterable[Path]) -> Callable[[str], str]:
    """Returns a function that puts `root` before each mention of these folders in a text.

    Only whole names match, so /x/project-data does not move with /x/project, and neither does /y/x/project.
    """
    alternatives = "|".join(re.escape(str(folder)) for folder in folders) or "(?!)"
    mention = re.compile(rf"""(?:^|(?<=[\s=:,;'"(\[])|(?<=://))(?:{alternatives})(?=$|[/:,;'")\]]|\s+-)""")
    return lambda text: mention.sub(lambda found: f"{root}{found[0]}", text)


def _machines_private_folders(job: Job) -> list[Path]:
    usual = [host.home(), TEMPORARY, Path("/var/tmp"), SHARED_MEMORY_FOLDER, *_above_the_project(job.folders)]
    return [folder.resolve() for folder in usual if os.path.isdir(folder)]


def _above_the_project(folders: Sequence[Path]) -> list[Path]:
    above = [folder.parent for folder in folders[:1]]
    return [folder for folder in above if os.access(folder, os.W_OK) and not is_shared_parent(folder)]


def _refuse_withheld_code(job: Job, places: Places) -> None:
    """Raises an InputError if a folder on the import path is withheld from the container.

    The script would otherwise fail to import, and a search would look for a package.
    """
    for folder in map(host.outside, filter(None, job.variables.get(IMPORT_PATH, "").split(":"))):
        if is_within(folder, places.withheld) and not places.holds(folder) and folder != job.directory:
            raise InputError(
                f"The project's code in {folder} lies in a hidden part of your home, which a container does not get.",
                f"Add --mount {folder}.",
            )


def _announce(places: Places, project: Path) -> None:
    """Tells the user which paths outside the project the container gets, and which it may lack."""
    others = [str(path) for path in (*places.folders, *places.files) if path != project]
    if others:
        progress.note(f"Outside the project, the container gets: {some_of(others, most=20)}.")
    if places.withheld:
        names = some_of([str(path) for path in places.withheld], most=5)
        progress.note(f"The project mentions {names}, which the container gets only if --mount names it.")
    if not places.has_all_links:
        progress.note(
            "Your folders hold too many files to search them all for links. "
            "What a link deep in a data set leads to may be missing in the container, unless --mount names it."
        )


def _read_only_places(mounts: Iterable[Mount], places: Places) -> list[Path]:
    read_only = [mount.target for mount in mounts if mount.kind is MountKind.READ_ONLY and places.holds(mount.target)]
    return [path for path in read_only if os.access(path, os.W_OK) and not path.is_socket()]


def _is_the_scripts_own_error(facts: Facts) -> bool:
    """Tells whether the script or its check gave up by itself, and not in a library or for want of a file."""
    if facts.user_check and facts.user_check.exit_code:
        return True
    for raised in facts.exception_chain[:1]:
        is_of_a_library = any("-packages/" in frame.file for frame in raised.stack[-1:])
        return not is_of_a_library and raised.type not in (*NOT_FROM_A_FILE, "FileNotFoundError")
    return bool(facts.exit_code and facts.exit_code > 0)


def _ending_of(facts: Facts) -> object:
    """Returns a value that is equal for two runs that ended the same way."""
    errors = [(raised.type, raised.stack[-1:]) for raised in facts.exception_chain]
    return facts.exit_code, errors, facts.user_check and facts.user_check.exit_code


def _relevant_refusals(refused: Iterable[Path], run: Run, facts: Facts) -> tuple[str, ...]:
    """Returns the refused paths that lie in the user's places, or that an error names.

    Libraries try to write caches and logs in many other places, and do well without.
    """
    errors = " ".join(raised.message for raised in facts.exception_chain)
    return tuple(sorted(str(path) for path in refused if run.view.places.holds(path) or path.name in errors))
