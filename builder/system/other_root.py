"""Running a command with a folder as its root, in a namespace of its own. It needs neither an engine nor privileges."""

import json
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from builder.system import resources, subprocesses

_KERNEL_FOLDERS = ("/dev", "/proc", "/sys")
_NETWORK_FILES = ("/etc/hosts", "/etc/resolv.conf")


@dataclass(frozen=True, kw_only=True)
class Bind:
    """A file or a folder of this machine, which the command sees at `target`."""

    source: str
    target: str
    read_only: bool = False


class OtherRoot:
    def __init__(self, root: Path) -> None:
        """Gives the folder what an engine gives a container: mount points, and this machine's name servers."""
        self.root = root
        for folder in _KERNEL_FOLDERS:
            (root / folder.lstrip("/")).mkdir(exist_ok=True)
        for file in map(Path, _NETWORK_FILES):
            copy = root / file.relative_to("/")
            if file.is_file() and copy.parent.is_dir() and not copy.parent.is_symlink():
                copy.unlink(missing_ok=True)
                shutil.copyfile(file, copy)

    def command(
        self,
        words: Sequence[str],
        variables: Mapping[str, str],
        scratch: Path,
        *,
        binds: Sequence[Bind] = (),
        as_root: bool = False,
    ) -> list[str]:
        """Returns the command that runs `words` there, with these variables alone. Its plan is kept in `scratch`."""
        every_bind = [Bind(source=str(self.root), target="")]
        every_bind += [Bind(source=folder, target=folder) for folder in _KERNEL_FOLDERS]
        every_bind += sorted(binds, key=lambda bind: len(PurePosixPath(bind.target).parts))
        mounts = []
        for bind in every_bind:
            kind = "read-only" if bind.read_only else "bind"
            mounts.append({"kind": kind, "source": bind.source, "target": bind.target})
        plan = scratch / "other-root.json"
        plan.touch(mode=0o600)  # The variables may be secret.
        description = {"root": str(self.root), "mounts": mounts, "variables": dict(variables), "as_root": as_root}
        plan.write_text(json.dumps(description))
        return [sys.executable, "-I", "-S", str(resources.PROBE_LOADER), "other_root", str(plan), *words]


def namespaces_are_allowed() -> bool:
    """Tells whether an `OtherRoot` can be entered here. Ubuntu 24.04 and most containers forbid that."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "root")
        root.mkdir()
        only_entering = OtherRoot(root).command([], {}, Path(folder))
        return subprocesses.run(only_entering).returncode == 0
