"""From a good and a bad environment that differ in much, to the one or two differences that matter."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from builder.model.environment import Changes, Environment
from builder.model.versions import minor
from builder.search.evidence import Evidence, State
from builder.search.narrow import Bracket
from builder.search.verdict import Boundary, Culprit

USUAL_SUSPECTS = ("keras", "cudnn", "cuda", "numpy", "protobuf", "python", "h5py", "tensorboard")
_BUILT_IN_STEP = re.compile(r"^keras$|nightly|estimator")
"""Packages that one release of TensorFlow brings and another cannot use."""


class CulpritFinder:
    def __init__(self, evidence: Evidence, suspects: Sequence[str], note: Callable[[Boundary], None]) -> None:
        """`note` hears of each partial answer, in case the budget ends before the whole one."""
        self._evidence = evidence
        self._lab = evidence.lab
        self._order = [*suspects, *USUAL_SUSPECTS]
        self._note = note

    def boundary(self, good: Environment) -> Boundary | None:
        """None if a pass that the way here rested on has turned out to be luck."""
        origin = self._evidence.origin
        if good.tensorflow == origin.tensorflow:
            return self._among_packages(good, origin) if self._evidence.trains(good) else None
        bracket = Bracket(self._evidence, origin.tensorflow_name, good, origin)
        bracket.narrow(self._lab.known_good)
        others = tuple(axis for axis in bracket.bad.changes_to(bracket.good) if axis != origin.tensorflow_name)
        found = Boundary(bracket.good, bracket.bad, (bracket.culprit,), self._last_patch(bracket.good), others)
        self._note(found)
        return self._separated(found) if self._evidence.trains(found.good) else None

    def _last_patch(self, good: Environment) -> Environment:
        patches = [v for v in self._lab.versions(good, good.tensorflow_name) if minor(v) == minor(good.tensorflow)]
        last = self._lab.known_good(patches[-1]) if patches and patches[-1] != good.tensorflow else None
        return last if last and self._evidence.look(last) is State.GOOD else good

    def _separated(self, found: Boundary) -> Boundary:
        """Holds TensorFlow at the bad release and moves what came with it, before TensorFlow gets the blame."""
        good, bad = found.good, found.bad
        differences = bad.changes_to(good)
        unexplained = set(found.alongside)
        for mix in self._mixes(good, bad):
            if not mix or not unexplained & bad.changes_to(mix).keys():
                continue
            if self._evidence.trains(mix):
                inner = self._among_packages(mix, bad)
                return replace(inner, recommended=self._on_users_tensorflow(inner) or found.recommended)
            if self._evidence.state(mix) is State.BAD:
                unexplained -= {axis for axis, version in differences.items() if mix.axes.get(axis) == version}
        tied = [Culprit("keras", good.axes.get("keras"), bad.axes.get("keras"))] if "keras" in unexplained else []
        alongside = sorted(axis for axis in unexplained - {"keras"} if axis in good.axes and axis in bad.axes)
        return replace(found, culprits=(*found.culprits, *tied), alongside=tuple(alongside))

    def _mixes(self, good: Environment, bad: Environment) -> Iterator[Environment | None]:
        """The bad TensorFlow with the good side's Keras; with all of its packages that fit; with its CUDA."""
        differences = bad.changes_to(good)
        if differences.get("keras") and "keras" in bad.packages:
            yield self._lab.change(bad, {"keras": differences["keras"]}, force=True)
        python: Changes = {"python": good.python} if "python" in differences else {}
        absent = (name for name in good.packages if name not in bad.packages and not _BUILT_IN_STEP.search(name))
        added: Changes = {name: good.packages[name] for name in absent}
        toward = {name: version for name, version in good.packages.items() if name != good.tensorflow_name}
        fitting = (self._lab.change(bad, changes, toward=toward) for changes in ({**python, **added}, python, {}))
        yield next(filter(None, fitting), None)
        if stack := {axis: version for axis, version in differences.items() if axis in ("cuda", "cudnn")}:
            yield self._lab.change(bad, stack)

    def _on_users_tensorflow(self, found: Boundary) -> Environment | None:
        origin = self._evidence.origin
        changed = self._lab.change(origin, {culprit.package: culprit.good for culprit in found.culprits})
        return changed if changed != origin and self._evidence.look(changed) is State.GOOD else None

    def _among_packages(self, good: Environment, bad: Environment) -> Boundary:
        needed, good = self._fewest(good, bad)
        self._note(self._between(good, bad, needed))
        if len(needed) != 1:
            return self._each_with_the_others_mended(good, bad, needed)
        bracket = self._narrowed(needed[0], good, bad)
        good, bad = bracket.good, bracket.bad
        # Re-resolving may have moved a second package along with the first.
        if any(axis in bad.axes and axis not in needed for axis in bad.changes_to(good)):
            needed, good = self._fewest(good, bad)
        return self._between(good, bad, needed)

    def _each_with_the_others_mended(self, good: Environment, bad: Environment, needed: Sequence[str]) -> Boundary:
        culprits = []
        for axis in needed:
            undone = self._lab.change(good, {axis: bad.axes.get(axis)}, force=True)
            if undone and self._evidence.look(undone) is State.BAD:
                bracket = self._narrowed(axis, good, undone)
                good = bracket.good
            else:  # They only work together, so neither has a boundary of its own.
                bracket = Bracket(self._evidence, axis, good, bad)
            culprits.append(bracket.culprit)
        return Boundary(good, bad, tuple(culprits), good)

    def _narrowed(self, axis: str, good: Environment, bad: Environment) -> Bracket:
        bracket = Bracket(self._evidence, axis, good, bad)
        if axis in good.axes and axis in bad.axes:
            bracket.narrow(lambda v: self._lab.change(bad, {axis: v}) or self._lab.change(bad, {axis: v}, force=True))
        return bracket

    def _between(self, good: Environment, bad: Environment, axes: Sequence[str]) -> Boundary:
        return Boundary(good, bad, tuple(Bracket(self._evidence, axis, good, bad).culprit for axis in axes), good)

    def _fewest(self, good: Environment, bad: Environment) -> tuple[list[str], Environment]:
        """The changes without which `bad` does not train, and `bad` with those alone.

        Each round finds the shortest run of the remaining changes, likeliest first, that makes it train. The last of
        that run is needed; nothing after it is.
        """
        changes = bad.changes_to(good)
        rank = {axis: n for n, axis in reversed(list(enumerate(self._order)))}
        rest = sorted(changes, key=lambda axis: rank.get(axis, len(rank)))
        needed: list[str] = []

        def trained(axes: Sequence[str]) -> Environment | None:
            mix = self._lab.change(bad, {axis: changes[axis] for axis in axes}, force=True)
            return mix if self._evidence.trains(mix) else None

        while rest:
            if needed and (mix := trained(needed)):
                return needed, mix
            fails, trains = 0, len(rest)
            while trains - fails > 1:
                length = min(2 * fails + 1, (fails + trains) // 2)
                if mix := trained([*needed, *rest[:length]]):
                    good, trains = mix, length
                else:
                    fails = length
            needed, rest = [*needed, rest[trains - 1]], rest[: trains - 1]
        return needed, good
