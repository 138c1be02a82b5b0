"""Running uv with the user's indexes, and with none of the user's settings that would change its answers."""

import json
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from uv import find_uv_bin

from builder.index.indexes import Indexes, SignInPage
from builder.index.settings.uv import NO_INDEX
from builder.index.uv_failures import InvalidMetadata, failure
from builder.isolation import builds
from builder.model.errors import NETWORK_HINT, Fault, Unbuildable
from builder.redaction.url_variables import without_secrets
from builder.system import subprocesses

_NOT_INHERITED = re.compile(r"VIRTUAL_ENV$|PYTHONPATH$|UV_")
_ABOUT_DOWNLOADS = re.compile(
    r"UV_(HTTP_|REQUEST_|CONCURRENT_|LOCK_TIMEOUT|OFFLINE|SYSTEM_CERTS|NATIVE_TLS|CREDENTIALS_|PREVIEW|GIT_|S3_|GCS_)"
)
"""The variables of uv's that are inherited although they match `_NOT_INHERITED`."""
_NOT_ON_ANY_INDEX = re.compile(r"was not found in the package registry|there is no version of")
_LACKS_A_RELEASE = re.compile(rf"{_NOT_ON_ANY_INDEX.pattern}|\bonly .* (is|are) available")
_MOST_PAGES_CHECKED = 3
_PAGE_SECONDS = 600
_FILE_SECONDS = 24 * 3600
_finding_uv = threading.Lock()
"""`find_uv_bin` asks `sysconfig`, which before Python 3.12 gives a second thread wrong answers while it starts up."""
_LOGGED_LINE = re.compile(r"^(DEBUG|INFO|WARN) .*\n?(.*\n *\^+\n)?", re.MULTILINE)
"""A line of the log, with the requirement that it may go on to quote and underline."""
_INVALID_REQUIREMENT = re.compile(r"`([\w.-]+)==([\w.!+]+)` has invalid metadata: .*\n.*\n *\^+\n")
_NO_VERSION = re.compile(r"No compatible version found for: ([a-z0-9-]+)")
_SELECTED = re.compile(r"Selecting: ([a-z0-9-]+)")
_NO_WHEEL = re.compile(
    r"`(\S+)` has (an invalid package format|invalid metadata): "
    r"(Failed to read from zip file|Metadata field Name not found|Header cannot start with)"
)
"""A download that is no wheel. The last two reasons are how uv reports a web page in place of a wheel's metadata."""


@dataclass(frozen=True)
class UvLog:
    """What uv wrote to stderr: its messages, mixed with its resolver's debug log."""

    VARIABLES: ClassVar = {"RUST_LOG": "uv_resolver=debug"}
    """The variables that turn the debug log on."""

    text: str

    @property
    def messages(self) -> str:
        """What uv would have written without the log."""
        return _LOGGED_LINE.sub("", self.text)

    def packages_with_no_version(self) -> list[str]:
        """Returns the packages of which uv looked for a version, and never saw one that it could try."""
        selected = set(_SELECTED.findall(self.text))
        return [name for name in dict.fromkeys(_NO_VERSION.findall(self.text)) if name not in selected]

    def release_with_an_invalid_requirement(self) -> tuple[str, str] | None:
        found = _INVALID_REQUIREMENT.search(self.text)
        return (found[1], found[2]) if found else None

    def release_that_is_no_wheel(self) -> str | None:
        found = _NO_WHEEL.search(self.text)
        return found[1] if found else None


class Uv:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = variables
        """The user's index settings, from `download_variables`."""
        self.indexes = Indexes(variables)

    def environment(self) -> dict[str, str]:
        """Returns all the variables for uv, or for a program that starts it."""
        inherited = {}
        for name, value in os.environ.items():
            if _ABOUT_DOWNLOADS.match(name) or not _NOT_INHERITED.match(name):
                inherited[name] = value
        return {**inherited, **self.indexes.variables(), "UV_NO_CONFIG": "1", "UV_NO_WRAP": "1"}

    def run(
        self,
        *arguments: str | Path,
        cache: Path,
        python: Path | None = None,
        may_build: bool = False,
        settings: Sequence[str] = (),
        refresh: bool = False,
    ) -> str:
        """Runs uv and returns its output. The working folder is the parent of `cache`, not the project.

        `python` is for uv's --python, on Linux. Source packages are built only with `may_build`, and in a sandbox.
        `settings` are lines of a uv.toml. With `refresh`, uv uses no page that it has cached.
        """
        cache.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            if python:
                sandbox = builds.Sandbox.on_this_machine(python, self.variables) if may_build else None
                wrapper = stack.enter_context(builds.python_for_uv(python, cache, sandbox))
                # A build may change its tools, which must then not be links to the cache's files.
                arguments = (*arguments, f"--python={wrapper}", f"--link-mode={'copy' if may_build else 'hardlink'}")
            had_pages = any(cache.glob("simple-v*"))
            try:
                return self._run(arguments, cache, settings, refresh=refresh)
            except Unbuildable as refusal:
                if refresh or not (had_pages and _LACKS_A_RELEASE.search(refusal.message)):
                    raise
            return self._run(arguments, cache, settings, refresh=True)  # The release may be newer than the cached page.

    def _caching_index(self) -> list[str]:
        """Returns the settings that have uv cache the default index's answers, as PyPI asks and many mirrors do not.

        Only a file can say so. An address with a secret stays out of it, and gets no such caching.
        """
        url = self.indexes.default
        if not url.startswith(("http://", "https://")) or without_secrets(url) != url:
            return []
        lifetimes = f'{{api = "max-age={_PAGE_SECONDS}", files = "max-age={_FILE_SECONDS}"}}'
        return ["[[index]]", f"url = {json.dumps(url)}", "default = true", f"cache-control = {lifetimes}"]

    def _run(self, arguments: Sequence[str | Path], cache: Path, settings: Sequence[str], *, refresh: bool) -> str:
        with _finding_uv:
            program = find_uv_bin()
        command = [program, "--quiet", "--color=never", "--no-python-downloads", "--cache-dir", cache, *arguments]
        if NO_INDEX in self.variables:
            command.append("--no-index")
        variables = {**self.environment(), **UvLog.VARIABLES, **builds.NO_BUILDS}
        if refresh and not variables.get("UV_OFFLINE"):
            command.append("--refresh")  # uv ignores this for an index whose caching is set.
        elif caching := self._caching_index():
            settings = [*settings, *caching]
            variables.pop("UV_DEFAULT_INDEX", None)  # It would win over the file.
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "uv.toml")
            file.write_text("\n".join(settings), encoding="utf-8")
            done = subprocesses.run([*command, "--config-file", file], cwd=cache.parent, env=variables)
        log = UvLog(done.stderr)
        self._refuse_web_pages(log, cache)
        if release := log.release_with_an_invalid_requirement():
            raise InvalidMetadata(*release)
        if not done.returncode:
            return done.stdout
        error = failure(log.messages)
        if isinstance(error, Unbuildable) and self.indexes.dead() and _NOT_ON_ANY_INDEX.search(error.message):
            troubles = ". ".join(self.indexes.dead_in_words())
            raise Fault(f"{troubles}, and may have what is missing. {error.message}", NETWORK_HINT)
        raise error

    def _refuse_web_pages(self, log: UvLog, cache: Path) -> None:
        """Raises a Fault if the log shows that a web page came in place of an index's page or a wheel.

        uv takes such a page for a package with no releases, or for a broken one, and resolves around it.
        """
        if release := log.release_that_is_no_wheel():
            raise Fault(f"The download of {release} is not a wheel, and may be a page to sign in.", NETWORK_HINT)
        if packages := log.packages_with_no_version():
            try:
                self.indexes.refuse_sign_in_pages(packages[:_MOST_PAGES_CHECKED])
            except SignInPage:
                for pages in cache.glob("simple-v*"):  # uv would reuse these cached pages until they expire.
                    shutil.rmtree(pages, ignore_errors=True)
                raise
