"""Which of the project's files go into an image that is built --with-code."""

import hashlib
import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from builder.image.code.credentials import CREDENTIALS, is_credential_file, is_credential_folder, secret_in
from builder.image.code.ignore_rules import DockerIgnore, GitIgnore, IgnoreRules
from builder.model.wording import some_of
from builder.system.files import DRAFT_PREFIX
from builder.system.results_folder import CODE, MANIFEST, TRIALS, ResultsFolder
from builder.system.snapshots import FileSnapshot, LinkSnapshot, Snapshot, first_bytes_of, unreadable

_NEVER_CODE = (".envbuild", TRIALS, MANIFEST, "__pycache__", ".DS_Store")
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py", "Scripts/activate_this.py")
_MOST_NAMES_SHOWN = 8

_ENVIRONMENT = "a Python environment"
_HISTORY = "version control"
_LINK_OUT = "a link that leads out of the project"
_LINK_TO_NOTHING = "a link to something that is not in the image"


@dataclass
class ProjectCode:
    files: dict[str, Snapshot] = field(default_factory=dict)
    """The files and links that go into the image, by their names in the build context."""
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The project's paths that do not, by the reason. A folder's path ends with a slash."""
    has_secrets: bool = False

    def summary(self) -> str:
        """Returns what was left out and why, with a line for each reason."""
        lines = ["Left out of the image:"]
        for reason, names in sorted(self.left_out.items()):
            lines.append(f"  {reason}: {some_of(sorted(names), most=_MOST_NAMES_SHOWN)}")
        if self.has_secrets:
            lines.append("To copy a file with a secret all the same, give it a line `!its/path` in .dockerignore.")
        return "\n".join(lines)


def code_files(project: Path, *, outputs: Iterable[Path]) -> ProjectCode:
    """Lists and hashes the project's files. `outputs` are the files and folders that the command itself writes."""
    return _Walk(project.resolve(), [path.resolve() for path in outputs]).run()


@dataclass(frozen=True)
class _Folder:
    path: Path
    rules: IgnoreRules
    holds_credentials: bool = False
    """Whether the folder holds credentials. It is then entered only for what .dockerignore asks for by name."""


class _Walk:
    """One visit to each of the project's real folders. It follows no link, so it cannot get caught in a loop."""

    def __init__(self, project: Path, outputs: Iterable[Path]) -> None:
        self._project = project
        self._code = ProjectCode()
        self._links: dict[str, str] = {}
        """The name of each link's final target, by the link's name."""
        self._not_copied = {project / DockerIgnore.file_name, *outputs}
        self._pending: list[_Folder] = []

    def run(self) -> ProjectCode:
        ignore_file = DockerIgnore.file_name
        # With `--out .` the file may be envbuild's own, which is meant for the build context.
        has_users_dockerignore = os.path.isfile(self._project / ignore_file) and not ResultsFolder(self._project).wrote(
            ignore_file
        )
        rules = DockerIgnore.of(self._project) if has_users_dockerignore else GitIgnore.of(self._project)
        self._pending.append(_Folder(self._project, rules))
        while self._pending:
            self._list(self._pending.pop())
        self._add_links()
        self._code.files = dict(sorted(self._code.files.items()))
        return self._code

    def _list(self, folder: _Folder) -> None:
        path = folder.path
        try:
            names = os.listdir(path)
            if MANIFEST in names:
                self._not_copied.update(ResultsFolder(path).own_paths())
            for name in names:
                path = folder.path / name
                if not (name in _NEVER_CODE or name.startswith(DRAFT_PREFIX) or path in self._not_copied):
                    self._visit(path, folder)
        except OSError as error:
            raise unreadable(path, error) from None

    def _visit(self, path: Path, parent: _Folder) -> None:
        status = path.lstat()
        name = path.relative_to(self._project).as_posix()
        # On Windows, a junction is a link that looks like a folder.
        is_link = stat.S_ISLNK(status.st_mode) or (stat.S_ISDIR(status.st_mode) and path.resolve() != path)
        if stat.S_ISDIR(status.st_mode) and not is_link:
            self._visit_folder(name, path, parent)
            return
        rules = parent.rules.at(path, is_folder=False)
        has_secret_name = is_credential_file(name) or (is_link and is_credential_folder(name))
        if rules.is_ignored:
            self._leave_out(name, f"listed in {rules.file_name}")
        elif (parent.holds_credentials or has_secret_name) and not rules.is_asked_for:
            self._leave_out_secret(name, CREDENTIALS)
        elif is_link:
            self._visit_link(name, path)
        elif stat.S_ISREG(status.st_mode):
            self._visit_file(name, path, status, is_asked_for=rules.is_asked_for)
        else:
            self._leave_out(name, "not a plain file")

    def _visit_folder(self, name: str, path: Path, parent: _Folder) -> None:
        rules = parent.rules.at(path, is_folder=True)
        holds_credentials = (parent.holds_credentials or is_credential_folder(name)) and not rules.is_asked_for
        if rules.is_ignored and not rules.has_exception_inside:
            self._leave_out(f"{name}/", f"listed in {rules.file_name}")
        elif path.name == ".venv" or any(os.path.exists(path / sign) for sign in _SIGNS_OF_AN_ENVIRONMENT):
            self._leave_out(f"{name}/", _ENVIRONMENT)
        elif holds_credentials and not rules.has_exception_inside:
            self._leave_out_secret(f"{name}/", CREDENTIALS)
        else:
            self._pending.append(_Folder(path, rules, holds_credentials))

    def _visit_file(self, name: str, path: Path, status: os.stat_result, *, is_asked_for: bool) -> None:
        """Adds a file with its hash, unless it holds a secret and is not asked for.

        One reading gives both the hash and the search for secrets, so nothing is copied that was not searched.
        """
        checksum = hashlib.sha256()
        size = 0

        def pieces() -> Iterator[bytes]:
            nonlocal size
            for piece in first_bytes_of(path, status.st_size):
                checksum.update(piece)
                size += len(piece)
                yield piece

        if is_asked_for:
            for _ in pieces():
                pass
        elif secret := secret_in(name, pieces()):
            self._leave_out_secret(name, secret)
            return
        snapshot = FileSnapshot(path=path, size=size, mode=stat.S_IMODE(status.st_mode), sha256=checksum.hexdigest())
        self._code.files[f"{CODE}/{name}"] = snapshot

    def _visit_link(self, name: str, path: Path) -> None:
        target = Path(os.path.realpath(path))
        if not target.is_relative_to(self._project):
            self._leave_out(name, _LINK_OUT)
        elif not os.path.exists(path):
            self._leave_out(name, _LINK_TO_NOTHING)
        else:
            self._links[name] = target.relative_to(self._project).as_posix()

    def _add_links(self) -> None:
        """Adds the links whose targets are in the image. A folder is there once it holds a file or such a link."""
        files = {name.removeprefix(f"{CODE}/") for name in self._code.files}
        folders = {folder for name in files for folder in _folders_of(name)}
        while ready := [name for name, target in self._links.items() if target in files or target in folders]:
            for name in ready:
                target = self._links.pop(name)
                relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(name)}")
                self._code.files[f"{CODE}/{name}"] = LinkSnapshot(relative, is_to_folder=target in folders)
                folders.update(_folders_of(name))
        for name in self._links:
            self._leave_out(name, _LINK_TO_NOTHING)

    def _leave_out(self, name: str, reason: str) -> None:
        self._code.left_out[reason].append(name)

    def _leave_out_secret(self, name: str, reason: str) -> None:
        if PurePosixPath(name).name in (".git", ".hg", ".svn", ".bzr"):
            self._leave_out(name, _HISTORY)
        else:
            self._leave_out(name, reason)
            self._code.has_secrets = True


def _folders_of(name: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(name).parents]
