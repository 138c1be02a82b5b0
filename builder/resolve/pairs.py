"""The pairs of a TensorFlow release and a Python that a project allows, the preferred first."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from builder.catalog.combinations import Combinations
from builder.catalog.releases import Release, find_release
from builder.model.errors import InputError
from builder.model.pins import Pins
from builder.model.versions import exact_version, minor, numbers
from builder.project import markers
from builder.project.needs import Needs


@dataclass(frozen=True)
class Pair:
    release: Release
    python: str

    def __str__(self) -> str:
        return f"TensorFlow {self.release.version} with Python {self.python}"


def allowed_pairs(needs: Needs, pins: Pins, releases: Sequence[Release], combinations: Combinations) -> list[Pair]:
    """`releases` are those that the GPU runs, the preferred first. A pinned release need not be among them."""
    if needs.unversioned_tensorflow and not (needs.tensorflow or pins.tensorflow):
        raise InputError(
            f"{needs.unversioned_tensorflow} installs TensorFlow from a file and does not say which version.",
            "Add --tf, or write the list with `pip list --format=freeze`.",
        )
    given_python = pins.python or needs.python
    pythons = [given_python] if given_python else _described_pythons(needs)
    pairs = []
    for python in pythons:
        if pinned := _pinned_release(needs, pins, python):
            pairs.append(Pair(pinned, python))
        elif given_python or markers.range_allows(needs.python_range, python):
            allowed = _allowed_versions(needs, python)
            published = [release for release in releases if release.date <= (pins.as_of or release.date)]
            pairs += [Pair(release, python) for release in published if allowed.contains(release.version)]
    pairs = _with_wheels(pairs, needs, pins)
    # A pinned TensorFlow wins over `requires-python`, which is often neglected.
    pairs = [pair for pair in pairs if markers.range_allows(needs.python_range, pair.python)] or pairs

    def rank(pair: Pair) -> tuple[int, tuple[int, ...], int]:
        place = releases.index(pair.release) if pair.release in releases else len(releases)
        usual = combinations.of(pair.release.version).python_for(pair.release)
        return place, tuple(-part for part in numbers(pair.release.version)), _distance(pair.python, usual)

    return sorted(pairs, key=rank)


def _described_pythons(needs: Needs) -> list[str]:
    """Where every TensorFlow line has a marker, as after `poetry export`, the file is only for those Pythons."""
    described = [python for python in markers.all_pythons() if needs.tensorflow_lines(python)]
    return described or list(markers.all_pythons())


def _pinned_release(needs: Needs, pins: Pins, python: str) -> Release | None:
    if pins.tensorflow:
        return find_release(pins.tensorflow)
    version = exact_version(Requirement(f"tensorflow{_allowed_versions(needs, python)}"))
    if not version:
        return None
    return find_release(f"{version}.0" if version == minor(version) else version)


def _allowed_versions(needs: Needs, python: str) -> SpecifierSet:
    allowed = needs.tensorflow_range(python)
    for constraint in needs.constraints:
        if constraint.name == "tensorflow" and constraint.applies(python):
            allowed &= constraint.requirement.specifier
    return allowed


def _with_wheels(pairs: list[Pair], needs: Needs, pins: Pins) -> list[Pair]:
    """Returns the pairs for which TensorFlow has a wheel. If one release was asked for and has none, it says so."""
    usable = [pair for pair in pairs if pair.release.supports(pair.python)]
    if usable or not pairs or not _pinned_release(needs, pins, pairs[0].python):
        return usable
    release = pairs[0].release
    pythons = ", ".join(minor(pair.python) for pair in pairs)
    raise InputError(
        f"TensorFlow {release.version} has no wheel for Python {pythons}.",
        f"Choose --python {', '.join(release.pythons)}.",
    )


def _distance(python: str, usual: str) -> int:
    """Of two Pythons that are equally near the usual one, the older comes first: old pins have wheels for it."""
    steps = numbers(python)[1] - numbers(usual)[1]
    return 2 * steps if steps > 0 else max(-2 * steps - 1, 0)
