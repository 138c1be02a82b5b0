"""What still trains when a migration has not reached its end: an older TensorFlow, or legacy Keras."""

from collections.abc import Iterator, Sequence

from builder.catalog.combinations import turning_points
from builder.catalog.keras import has_keras_3
from builder.migration.lab import Attempt, Lab
from builder.model.environment import Environment
from builder.model.versions import last_patches, minor, numbers
from builder.rewriting.patch import Patch
from builder.search.lab import Why


def newer_that_train(lab: Lab, good: Attempt, stuck: Attempt) -> Iterator[Attempt]:
    """Bisects the minors between the two, and yields each attempt that trains. Each is newer than the one before."""
    low = numbers(minor(good.environment.tensorflow))
    high = numbers(minor(stuck.environment.tensorflow))
    releases = lab.versions(stuck.environment, stuck.environment.tensorflow_name)
    versions = [version for version in last_patches(releases) if low < numbers(minor(version)) < high]
    previous = good.environment.tensorflow
    while versions:
        place = _next_place(versions, previous)
        attempt = _training(lab, lab.known_good(versions[place]), stuck.patch, Why.TENSORFLOW)
        if attempt:
            yield attempt
            previous = versions[place]
            versions = versions[place + 1 :]
        else:
            versions = versions[:place]


def with_legacy_keras(lab: Lab, stuck: Attempt) -> Attempt | None:
    """Returns an attempt that trains on the same TensorFlow with Keras 2, if there is one."""
    if not has_keras_3(stuck.environment.tensorflow):
        return None
    return _training(lab, lab.with_legacy_keras(stuck.environment), stuck.patch, Why.SWITCH)


def _next_place(versions: Sequence[str], newest_that_trains: str) -> int:
    """Most code breaks just after a turning point, so that is looked at before the middle."""
    for place in reversed(range(len(versions))):
        if minor(versions[place]) in turning_points():
            return place
    if minor(newest_that_trains) in turning_points():
        return 0
    return len(versions) // 2


def _training(lab: Lab, environment: Environment | None, patch: Patch, why: Why) -> Attempt | None:
    """An edit for Keras 3 may fail on an older release, so the code is also tried as it is."""
    if not environment:
        return None
    for code in (patch, patch.undone()):
        attempt = lab.attempt(environment, code, why)
        if attempt.trial.passed:
            return attempt
    return None
