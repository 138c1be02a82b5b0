"""Running uv, and telling versions that cannot be installed from a network or disk that failed."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from builder.model.errors import DISK_HINT, NETWORK_HINT, EnvbuildError, Fault, Unbuildable
from builder.system import subprocesses
from builder.system.url_variables import without_secrets

_OUTSIDE = re.compile(
    r"error sending request|Failed to fetch|dns error|tcp connect|40[13] (Unauthorized|Forbidden)|Connection re", re.I
)
_IMPOSSIBLE = re.compile(
    r"No solution found|Failed to build|build backend returned an error|can't be installed|conflicting URLs"
    r"|is incompatible with|Failed to parse",
)
_UNBUILT = re.compile(r"(?:Failed to build|was included because|which depends on|\) depends on) `([\w.-]+)")


class BuildFailed(Unbuildable):
    """A source package did not build."""

    packages: tuple[str, ...] = ()
    """That package, and those through which it was required."""


@dataclass(frozen=True)
class Uv:
    variables: Mapping[str, str]

    def run(self, *arguments: str | Path, cache: Path) -> str:
        """Runs beside `cache`, not in the project, so that only the user's global uv settings apply."""
        cache.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "PYTHONPATH", "UV_INDEX_URL")}
        # wrapt builds a C extension wherever it finds a compiler, and machines would then differ.
        variables = {**inherited, **self.variables, "WRAPT_INSTALL_EXTENSIONS": "false"}
        command = [find_uv_bin(), "--quiet", "--color=never", "--no-python-downloads", "--cache-dir", cache, *arguments]
        done = subprocesses.run(command, cwd=cache.parent, env=variables)
        if done.returncode:
            raise failure(done.stderr)
        return done.stdout


def failure(output: str) -> EnvbuildError:
    """Whatever is not plainly about the versions is a fault, so that it never steers a search."""
    said = " ".join(re.sub(r"[×╰─▶│├]", " ", without_secrets(output)).split())[:900]  # noqa: RUF001
    if "No space left" in said or "quota exceeded" in said:
        return Fault(f"The disk is full: {said}", DISK_HINT)
    if re.search(r"hash mismatch", said, re.I):
        return Fault(f"A download does not match its locked hash: {said}", "Check the index, or lock again.")
    if _IMPOSSIBLE.search(said) and not _OUTSIDE.search(said):
        message, hint = f"These versions cannot be installed: {said}", "Loosen or correct the pin that it names."
        if "Failed to build" not in said and "build backend" not in said:
            return Unbuildable(message, hint)
        failed = BuildFailed(message, hint)
        failed.packages = tuple(_UNBUILT.findall(" ".join(output.split())))
        return failed
    if _OUTSIDE.search(said) or re.search(r"download|fetch", said, re.I):
        return Fault(f"A download failed: {said}", NETWORK_HINT)
    return Fault(f"An install failed: {said}", "Run the same command again. If it fails again, run `envbuild doctor`.")
