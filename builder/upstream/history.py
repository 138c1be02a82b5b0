"""Looking for a symptom in one release after another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from builder.catalog.keras import KERAS, TENSORFLOW, usual_keras
from builder.model.framework import default_framework
from builder.model.versions import last_patches, version_key
from builder.system import threads
from builder.upstream.ranges import Unreadable
from builder.upstream.sources import FrameworkSources, Sources
from builder.upstream.symptoms import Sighting, Symptom
from builder.upstream.wheels import RemoteWheels

_MOST_IN_PARALLEL = 8
_NEAR_MINORS = 24
_STRIDE = 4
"""Beyond the near minors, only one in this many is read at first."""


@dataclass(frozen=True)
class Neighbours:
    """Two releases, of which the good one is free of a symptom. Any that lie between them could not be read."""

    good: str
    bad: str


def sources_of(wheels: RemoteWheels, package: str, installed: Mapping[str, str]) -> Sources:
    """Returns the files that a package has in an environment."""
    tensorflow = next((build for build in reversed(default_framework().builds) if build in installed), TENSORFLOW)
    if package in default_framework().packages:
        return FrameworkSources(wheels, tensorflow, installed[tensorflow], installed.get(KERAS))
    return Sources(wheels, package, installed[package])


def sources_by_version(wheels: RemoteWheels, package: str, installed: Mapping[str, str]) -> Callable[[str], Sources]:
    """Returns a function that gives the files of any other release. Each TensorFlow comes with its usual Keras."""
    keras_releases = wheels.releases(KERAS) if package in default_framework().builds else None

    def sources(version: str) -> Sources:
        if keras_releases is None:
            return sources_of(wheels, package, {**installed, package: version})
        return FrameworkSources(wheels, package, version, usual_keras(version, keras_releases))

    return sources


class History:
    """One symptom in the releases of one package."""

    def __init__(self, symptom: Symptom, versions: Sequence[str], sources: Callable[[str], Sources]) -> None:
        self._symptom = symptom
        self._versions = sorted(versions, key=version_key)
        self._sources = sources
        self._sightings: dict[str, Sighting | None] = {}

    def sighting(self, version: str) -> Sighting | None:
        """Returns what a release's source says about the symptom, or None if it cannot be read."""
        if version not in self._sightings:
            try:
                self._sightings[version] = self._symptom.look_in(self._sources(version))
            except Unreadable:
                self._sightings[version] = None
        return self._sightings[version]

    def nearest_change(self, bad: str) -> Neighbours | None:
        """Returns the change nearest the bad release. Older ones go first: a newer one often only rewords a message."""
        older = [version for version in reversed(self._versions) if version_key(version) < version_key(bad)]
        newer = [version for version in self._versions if version_key(version) > version_key(bad)]
        return self._change_along(bad, older) or self._change_along(bad, newer)

    def change_between(self, *, good: str, bad: str) -> Neighbours | None:
        """Returns the change that lies nearest the bad release."""
        low, high = sorted([version_key(good), version_key(bad)])
        between = [version for version in self._versions if low < version_key(version) < high]
        if version_key(good) < version_key(bad):
            between.reverse()
        return self._change_along(bad, [*between, good])

    def _change_along(self, bad: str, outward: Sequence[str]) -> Neighbours | None:
        """Reads a release of each minor until one is free of the symptom, and then those that were stepped over."""
        stepped_over = list(outward)
        for version, sighting in self._read(_sampled_versions(outward)):
            place = stepped_over.index(version)
            if sighting.fails:
                bad = version
                stepped_over = stepped_over[place + 1 :]
            else:
                return self._exact_pair(Neighbours(version, bad), stepped_over[:place])
        return None

    def _exact_pair(self, pair: Neighbours, between: Sequence[str]) -> Neighbours:
        """Narrows the pair by reading the releases between its two. `between` goes from the bad side to the good."""
        for version, sighting in self._read(between):
            if not sighting.fails:
                return Neighbours(version, pair.bad)
            pair = Neighbours(pair.good, version)
        return pair

    def _read(self, versions: Sequence[str]) -> Iterator[tuple[str, Sighting]]:
        """Yields each readable version with its sighting, in order.

        They are read in parallel batches that start small, since most changes lie near the failing release.
        """
        done = 0
        width = 2
        while batch := versions[done : done + width]:
            running = [threads.in_background(partial(self.sighting, version)) for version in batch]
            sightings = [each.result() for each in running]
            for version, sighting in zip(batch, sightings, strict=True):
                if sighting:
                    yield version, sighting
            done += width
            width = min(2 * width, _MOST_IN_PARALLEL)


def _sampled_versions(outward: Sequence[str]) -> list[str]:
    """Returns, in the same order, the versions that are read first: one of each minor, and the last of all."""
    ends_of_minors = set(last_patches(outward))
    one_per_minor = [version for version in outward if version in ends_of_minors]
    thinned = one_per_minor[:_NEAR_MINORS] + one_per_minor[_NEAR_MINORS::_STRIDE]
    return list(dict.fromkeys([*thinned, *outward[-1:]]))
