"""Answering a query, also where a package comes as source code.

Left alone, uv would build such a package with this machine's Python, and the lock would depend on the machine. So uv
is first allowed no build, and is told each package's requirements as they are in the environment. A package's code runs
only in a sandbox. A machine that has none, such as Windows, asks its Docker engine.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from builder.index.uv import Uv
from builder.index.uv_failures import BuildFailed, InvalidMetadata
from builder.model.errors import InputError
from builder.model.lock import Prefix
from builder.model.versions import minor
from builder.requirements.markers import with_patch
from builder.resolve import pypi
from builder.resolve.prefixes import Prefixes
from builder.resolve.pypi import Query, Resolution
from builder.resolve.source_metadata import SourceMetadata


@dataclass(frozen=True, kw_only=True)
class Resolver:
    uv: Uv
    cache: Path
    sources: SourceMetadata
    prefixes: Prefixes
    interpreter: Callable[[Prefix], Path] | None
    """Installs a Python and returns its program. None on a machine that cannot run environments."""
    in_engine: Callable[[Query], Resolution | None] | None
    """Resolves in the Docker engine, for a machine without `interpreter`. It returns None if there is no engine."""
    own_packages: Collection[str]
    refresh: bool

    def resolve(self, query: Query) -> Resolution:
        query = replace(query, excluded=sorted(self.own_packages))
        if not self.interpreter:
            return self._resolve_without_a_sandbox(query)
        with suppress(BuildFailed):
            return self._resolve_reading_sources(query, builder=None)
        return self._resolve_reading_sources(query, builder=self.interpreter(self._python_for(query)))

    def _python_for(self, query: Query) -> Prefix:
        stands_for_the_last_patch = query.python == with_patch(minor(query.python))
        return self.prefixes.python(minor(query.python) if stands_for_the_last_patch else query.python)

    def _resolve_without_a_sandbox(self, query: Query) -> Resolution:
        with suppress(BuildFailed, InvalidMetadata):
            return pypi.resolve(query, self.uv, cache=self.cache, refresh=self.refresh)
        if self.in_engine and (resolution := self.in_engine(query)):
            return resolution
        try:
            return self._resolve_reading_sources(query, builder=None)
        except BuildFailed as failure:
            raise InputError(
                f"{next(iter(failure.packages), 'A package')} has no wheel, and only its build can tell what it "
                "requires. A build runs in a sandbox, which on this machine takes Docker.",
                "Start Docker and run the same command again, or pin a release that has a wheel.",
            ) from None

    def _resolve_reading_sources(self, query: Query, builder: Path | None) -> Resolution:
        """Resolves the query. Each time uv cannot get a release's metadata, this reads that and tries again."""
        # uv would apply a release's metadata to a repository or an archive of the same name too.
        not_from_the_index = {canonicalize_name(requirement.name) for requirement in query.by_address}
        known = [each for each in self.sources.known(query.python) if each.name not in not_from_the_index]
        while True:
            try:
                return pypi.resolve(
                    query, self.uv, cache=self.cache, metadata=known, builder=builder, refresh=self.refresh
                )
            except (BuildFailed, InvalidMetadata) as failure:
                if not failure.release or failure.release in [(each.name, each.version) for each in known]:
                    raise
                read = self.sources.read if isinstance(failure, BuildFailed) else self.sources.read_wheel
                metadata = read(*failure.release, query.python)
                if not metadata:
                    raise
                known.append(metadata)
