"""Choosing which of the versions between a good and a bad one to try next."""

from collections.abc import Sequence

from builder.model.environment import Environment
from builder.model.versions import last_of_each_major, last_patches, minor, version_key
from builder.search.lab import Lab


class Halving:
    """The choice for one axis. Versions are always given in order, from the good side to the bad."""

    def __init__(self, lab: Lab, environment: Environment, axis: str) -> None:
        self._lab = lab
        self._framework = environment.framework if axis == environment.framework_axis else None
        self._all_versions = lab.versions(environment, axis)

    def between(self, good: str, bad: str) -> list[str]:
        low, high = sorted(map(version_key, (good, bad)))
        between = [version for version in self._all_versions if low < version_key(version) < high]
        return sorted(between, key=version_key, reverse=version_key(good) > version_key(bad))

    def choose(self, undecided: Sequence[str]) -> list[str]:
        """Returns the versions to try next. Those around a new major or minor come first, as most changes are there."""
        if likeliest := self.at_a_turning_point(undecided):
            return self._evenly(likeliest)
        oldest_first = sorted(undecided, key=version_key)
        previous = self._previous(oldest_first[0])
        previous_minor = {minor(previous)} if previous else set()
        minor_ends = {version for version in last_patches(self._all_versions) if minor(version) not in previous_minor}
        if undecided_ends := [version for version in undecided if version in minor_ends]:
            return self._evenly(undecided_ends)
        in_later_minors = [version for version in oldest_first if minor(version) not in previous_minor]
        if previous_minor and in_later_minors:
            return in_later_minors[:1]
        return self._evenly(undecided)

    def likely_after(self, version: str, undecided: Sequence[str]) -> str | None:
        """Returns the version that will probably be chosen after this one: the next on the side with more minors."""
        place = undecided.index(version)
        sides = (undecided[place + 1 :], undecided[:place])
        larger = max(sides, key=lambda side: (len({*map(minor, side)} - {minor(version)}), len(side)))
        return self.choose(larger)[0] if larger else None

    def at_a_turning_point(self, undecided: Sequence[str]) -> list[str]:
        """Returns the undecided turning points, or else the oldest undecided version if it directly follows one."""
        turning_points = self._turning_points()
        if inside := [version for version in undecided if version in turning_points]:
            return inside
        oldest = min(undecided, key=version_key)
        follows_one = self._previous(oldest) in turning_points
        return [oldest] if follows_one else []

    def _previous(self, version: str) -> str | None:
        index = self._all_versions.index(version)
        return self._all_versions[index - 1] if index else None

    def _turning_points(self) -> list[str]:
        """Returns the last version before each known break: the framework's own list, or else each new major."""
        if not self._framework:
            return last_of_each_major(self._all_versions)[:-1]
        minors = self._framework.turning_points
        return [version for version in last_patches(self._all_versions) if minor(version) in minors]

    def _evenly(self, versions: Sequence[str]) -> list[str]:
        """Returns the versions that cut these into equal parts, one for each trial that can run at a time."""
        count = len(versions)
        width = self._lab.width
        if self._framework and width == 1:
            return [versions[self._installed_near_the_middle(versions)]]
        return [versions[index] for index in sorted({count * part // (width + 1) for part in range(1, width + 1)})]

    def _installed_near_the_middle(self, versions: Sequence[str]) -> int:
        """Returns the index of an installed release, which saves a download, or else the middle one.

        An installed release counts only if it is so near the middle that it cannot cost a further trial.
        """
        count = len(versions)
        largest_half = 2 ** (count.bit_length() - 1) - 1
        for index in sorted(range(count), key=lambda index: abs(index - count // 2)):
            if max(index, count - 1 - index) <= largest_half and self._lab.is_installed(versions[index]):
                return index
        return count // 2
