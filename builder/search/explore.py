"""Finding an environment that trains, the nearest first."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from builder.model.environment import ANY, PLATFORM_AXES, Environment
from builder.model.failures import plainly_different, signature
from builder.model.versions import last_patches, major, minor, numbers
from builder.search.evidence import Evidence, State

DISTANCES = (2, 6)
"""In minors, before the two ends are tried. Most breakage is a release or two old."""
SPARE_TRIALS = 10
"""Until this many have run, a failure that is only worded differently also earns a look in between."""


def nearby(evidence: Evidence, suspects: Sequence[str], *, companions: bool = True) -> Environment | None:
    """With TensorFlow's minor held still. Without `companions`, only the suspects move."""
    known_good = evidence.lab.known_good(evidence.origin.tensorflow)
    named = (environment for axis in suspects[:2] for environment in _other_versions(evidence, axis, known_good))
    candidates = chain(named, _with_other_companions(evidence, known_good) if companions else ())
    return next((environment for environment in candidates if evidence.look(environment) is State.GOOD), None)


def _with_other_companions(evidence: Evidence, known_good: Environment | None) -> Iterator[Environment | None]:
    lab, origin = evidence.lab, evidence.origin
    yield known_good
    if "keras" in origin.packages:
        yield lab.change(origin, {"keras": f">{origin.packages['keras']}"})
    patches = [
        version
        for version in lab.versions(origin, origin.tensorflow_name)
        if minor(version) == minor(origin.tensorflow)
    ]
    if patches and patches[-1] != origin.tensorflow:
        yield lab.known_good(patches[-1])


def _other_versions(evidence: Evidence, axis: str, known_good: Environment | None) -> Iterator[Environment | None]:
    lab, origin = evidence.lab, evidence.origin
    now, usual = origin.axes.get(axis), known_good.axes.get(axis) if known_good else None
    if usual and usual != now:
        yield lab.change(origin, {axis: usual})
    if axis in PLATFORM_AXES:
        # Another toolkit than the wheel's own is a long shot; a newer cuDNN or Python is not.
        newest = lab.versions(origin, axis)[-1:] if now and axis != "cuda" else []
        yield from (lab.change(origin, {axis: version}) for version in newest if version != minor(now or ""))
    elif now is None:
        yield lab.change(origin, {axis: ANY})
    else:
        yield lab.change(origin, {axis: f">{now}"})
        yield lab.change(origin, {axis: f"<{major(now)}"}) or lab.change(origin, {axis: f"<{minor(now)}"})


def outward(evidence: Evidence, *, older_first: bool, thorough: bool = True) -> Environment | None:
    """Other minors of TensorFlow, in both directions. Without `thorough`, one look each way."""
    lab, origin = evidence.lab, evidence.origin
    others = [
        v for v in last_patches(lab.versions(origin, origin.tensorflow_name)) if minor(v) != minor(origin.tensorflow)
    ]
    ladder = sorted([*others, origin.tensorflow], key=numbers)
    home = ladder.index(origin.tensorflow)
    tried: dict[int, Environment | None] = {home: origin}

    def first_that_trains(places: Sequence[int]) -> Environment | None:
        places = [place for place in dict.fromkeys(places) if place not in tried]
        while places:
            batch, places = places[: lab.width], places[lab.width :]
            lab.expect([ladder[place] for place in places])
            tried.update({place: lab.known_good(ladder[place]) for place in batch})
            built = [environment for place in batch if (environment := tried[place])]
            for environment, state in zip(built, evidence.look_at_all(built), strict=True):
                if state is State.GOOD:
                    return environment
        return None

    for distance in (*DISTANCES, len(ladder)) if thorough else DISTANCES[-1:]:
        steps = (-distance, distance) if older_first else (distance, -distance)
        found = first_that_trains([_clamped(home + step, len(ladder)) for step in steps])
        while (
            thorough and not found and (place := _between(evidence, tried, spare=distance == len(ladder))) is not None
        ):
            found = first_that_trains([place])
        if found:
            return found
    return None


def _clamped(place: int, length: int) -> int:
    """One step short of an end is not worth a trial of its own."""
    if place <= 1:
        return 0
    if place >= length - 2:
        return length - 1
    return place


def _between(evidence: Evidence, tried: dict[int, Environment | None], *, spare: bool) -> int | None:
    """Where two versions fail differently, one between them may have neither fault."""
    gaps = []
    for low, high in pairwise(sorted(tried)):
        one, other = (environment and evidence.failure_of(environment) for environment in (tried[low], tried[high]))
        if high - low < 2 or not (one or other):
            continue
        reworded = spare and evidence.count < SPARE_TRIALS
        if not (one and other) or plainly_different(one, other) or (reworded and signature(one) != signature(other)):
            gaps.append((high - low, (low + high) // 2))
    return max(gaps)[1] if gaps else None
