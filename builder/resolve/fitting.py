"""Asking the index which pairs of TensorFlow and Python a list of requirements fits."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from builder.catalog.combinations import companions
from builder.catalog.releases import Release, all_releases
from builder.model.errors import Fault
from builder.model.versions import minor, numbers
from builder.project import markers
from builder.project.needs import Listed, Needs
from builder.resolve.locker import Locker
from builder.resolve.pairs import Pair
from builder.resolve.pypi import Query

LOOKUPS_AT_ONCE = 8


def applying(listed: Sequence[Listed], needs: Needs, pair: Pair) -> list[Listed]:
    """Returns the requirements and constraints that count for this pair, without their markers."""
    # A file's pins for TensorFlow's companions belong to the file's own TensorFlow.
    moved = not needs.tensorflow_range(pair.python).contains(pair.release.version, prereleases=True)
    counting = []
    for entry in listed:
        if entry.applies(pair.python) and not (moved and entry.name in companions()):
            counting.append(entry.without_marker())
    return counting


class Fitting:
    def __init__(self, locker: Locker, needs: Needs) -> None:
        self._locker = locker
        self._needs = needs
        self.everything = [*needs.listed, *needs.constraints]
        self.unbuilt: set[str] = set()
        """The source packages that have failed to build so far, and those that required them."""

    def without_wheels(self, pairs: Sequence[Pair]) -> dict[str, list[Listed]]:
        """Returns, for each of the pairs' Pythons, the requirements that have wheels only for other Pythons."""
        lacking: dict[str, list[Listed]] = {pair.python: [] for pair in pairs}
        if len(lacking) == 1:
            return lacking
        limited: dict[int, list[str]] = defaultdict(list)
        listed = self._needs.listed
        for python, pair in {pair.python: pair for pair in reversed(pairs)}.items():
            for number, entry in enumerate(listed):
                if _has_upper_limit(entry) and applying([entry], self._needs, pair):
                    limited[number].append(python)
        with ThreadPoolExecutor(LOOKUPS_AT_ONCE) as pool:
            answers = list(pool.map(self.suitable_pythons, [listed[number] for number in limited]))
        for (number, pythons), suitable in zip(limited.items(), answers, strict=True):
            for python in pythons:
                if suitable and minor(python) not in suitable:
                    lacking[python].append(listed[number])
        return lacking

    def suitable_pythons(self, listed: Listed) -> list[str]:
        """Returns the Pythons that a requirement has wheels for, or nothing if the index does not tell."""
        patched = {markers.with_patch(python): python for python in markers.all_pythons()}
        try:
            suitable = self._locker.suitable_pythons(listed.without_marker().requirement, list(patched))
        except Fault:  # uv may reach an index that this listing cannot, and reports it if it cannot either.
            return []
        return [patched[python] for python in suitable]

    def newest_release(self, listed: Sequence[Listed], pairs: Sequence[Pair], *, force_pins: bool) -> str | None:
        """Returns the TensorFlow that a resolver picks for these requirements. The pairs all have one Python."""
        tensorflow = _one_of([pair.release for pair in pairs])
        counting = applying(listed, self._needs, pairs[0])
        query = _query(counting, pairs[0].python, [tensorflow], force_pins=force_pins)
        tryout = self._locker.try_out(query)
        self.unbuilt.update(tryout.unbuilt)
        if tryout.unbuilt:  # An old source package may still build with the tools of its own time.
            exact = [entry.name for entry in counting if entry.is_exact]
            day = max(pair.release.as_of for pair in pairs)
            tryout = self._locker.try_out(replace(query, as_of=day, undated=exact))
        return tryout.versions.get("tensorflow") if tryout.versions else None

    def fits_any(self, listed: Sequence[Listed], pairs: Sequence[Pair], *, force_pins: bool) -> bool:
        by_python: dict[str, list[Pair]] = defaultdict(list)
        for pair in pairs:
            by_python[pair.python].append(pair)
        return any(self.newest_release(listed, group, force_pins=force_pins) for group in by_python.values())

    def fits_without_tensorflow(self, listed: Sequence[Listed], python: str) -> bool:
        counting = [entry.without_marker() for entry in listed if entry.applies(python)]
        return self._locker.try_out(_query(counting, python, [], force_pins=True)).versions is not None


def _query(listed: Sequence[Listed], python: str, first: list[str], *, force_pins: bool) -> Query:
    requirements = [entry for entry in listed if not entry.is_constraint]
    forced = [entry for entry in requirements if force_pins and entry.is_exact and not entry.requirement.url]
    return Query(
        python=markers.with_patch(python),
        requirements=[*first, *(str(entry.requirement) for entry in requirements)],
        overrides=[str(entry.requirement) for entry in forced],
        constraints=[str(entry.requirement) for entry in listed if entry.is_constraint],
    )


def _one_of(releases: Sequence[Release]) -> str:
    """Returns a requirement that allows exactly these releases."""
    versions = sorted((release.version for release in releases), key=numbers)
    if len(versions) == 1:
        return f"tensorflow=={versions[0]}"
    limits = [f">={versions[0]}", f"<={versions[-1]}"]
    limits += [f"!={release.version}" for release in all_releases() if release.version not in versions]
    return f"tensorflow{','.join(limits)}"


def _has_upper_limit(listed: Listed) -> bool:
    return any(specifier.operator in ("==", "===", "~=", "<", "<=") for specifier in listed.requirement.specifier)
