"""Bisecting one axis to two adjacent versions, or to the range that other failures leave."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from builder.model.environment import Environment
from builder.model.versions import last_patches, minor, numbers
from builder.search.evidence import Evidence, State
from builder.search.verdict import Culprit

Make = Callable[[str], Environment | None]


@dataclass
class Bracket:
    """A good and a bad environment along one axis."""

    evidence: Evidence
    axis: str
    good: Environment
    bad: Environment

    def narrow(self, make: Make) -> None:
        """Minors by their last patch first, then patches."""
        last = set(last_patches(self.evidence.lab.versions(self.bad, self.axis)))
        self._bisect([version for version in self._between() if version in last], make)
        # A change mostly arrives with the first release of a minor, so that one is tried before the middle.
        oldest = min((side.axes[self.axis] for side in (self.good, self.bad)), key=numbers)
        newer_minor = sorted((v for v in self._between() if minor(v) != minor(oldest)), key=numbers)
        self._bisect(self._between(), make, first=next(iter(newer_minor), None))

    @property
    def culprit(self) -> Culprit:
        good, bad = (side.axes.get(self.axis) for side in (self.good, self.bad))
        return Culprit(self.axis, good, bad, exact=not (good and bad and self._between()))

    def _between(self) -> list[str]:
        """From the good side to the bad."""
        cut = minor if self.axis == "python" else str
        good, bad = (numbers(cut(side.axes[self.axis])) for side in (self.good, self.bad))
        every = self.evidence.lab.versions(self.bad, self.axis)
        return sorted(
            (v for v in every if min(good, bad) < numbers(v) < max(good, bad)), key=numbers, reverse=good > bad
        )

    def _bisect(self, versions: list[str], make: Make, first: str | None = None) -> None:
        hidden: set[str] = set()
        while stretch := _open_stretch(versions, hidden):
            chosen = [first] if first and first in stretch else self._choose(stretch)
            made = {version: make(version) for version in chosen}
            built = {version: environment for version, environment in made.items() if environment}
            versions = [version for version in versions if version in built or version not in made]
            states = self.evidence.look_at_all(list(built.values()))
            for (version, environment), state in zip(built.items(), states, strict=True):
                if state is State.OTHER:
                    hidden.add(version)
                elif version in versions and state is State.GOOD:
                    self.good, versions = environment, versions[versions.index(version) + 1 :]
                elif version in versions:
                    self.bad, versions = environment, versions[: versions.index(version)]

    def _choose(self, stretch: Sequence[str]) -> list[str]:
        lab, count = self.evidence.lab, len(stretch)
        places = sorted({count * (n + 1) // (lab.width + 1) for n in range(lab.width)})
        if self.axis == self.bad.tensorflow_name and len(places) == 1:
            # An installed neighbour of the middle saves a download and costs a fraction of a trial.
            near = sorted(range(count), key=lambda n: abs(n - (count - 1) / 2))[: count // 2 + 1]
            places = [next((n for n in near if lab.is_installed(stretch[n])), places[0])]
            lab.expect(self._likely_after(stretch, places[0]))
        return [stretch[place] for place in places]

    def _likely_after(self, stretch: Sequence[str], place: int) -> list[str]:
        """Most breakage is recent, so the side nearer the failure comes first."""
        sides = (stretch[place + 1 :], stretch[:place])
        newest = max((side.tensorflow for side in (self.good, self.bad)), key=numbers)
        patches = sorted((version for version in self._between() if minor(version) == minor(newest)), key=numbers)
        return [side[len(side) // 2] for side in sides if side] or [v for v in patches[:1] if v != stretch[place]]


def _open_stretch(versions: list[str], hidden: set[str]) -> list[str]:
    """Where other failures hide the boundary, only the two edges of what they hide are looked for."""
    places = [n for n, version in enumerate(versions) if version in hidden]
    return versions[: places[0]] or versions[places[-1] + 1 :] if places else versions
