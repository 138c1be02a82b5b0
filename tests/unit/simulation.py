"""A Lab in which a function decides what each environment does."""

import random
from dataclasses import replace

import pytest
from packaging.specifiers import SpecifierSet

from builder.catalog.releases import all_releases
from builder.diagnose.rules import all_rules
from builder.model.environment import ANY, Environment
from builder.model.trial import Location, Outcome, Trial
from builder.model.versions import minor, numbers
from builder.search.search import Question, search

TENSORFLOW = [release.version for release in all_releases() if "post" not in release.version]
NEWEST, OLDEST = TENSORFLOW[-1], TENSORFLOW[0]
VERSIONS = {
    "tensorflow": TENSORFLOW,
    "keras": [f"2.{n}.0" for n in range(1, 23)],
    "numpy": [f"1.{n}.{patch}" for n in range(17, 27) for patch in range(3)] + ["2.0.0", "2.0.1", "2.1.0"],
    "protobuf": [f"{n}.{m}.0" for n in range(3, 7) for m in range(3)],
    "scikit-learn": ["1.2.0", "1.3.0", "1.4.0", "1.5.0"],
    "tensorboard": ["2.0.0"],
    "python": ["3.9"],
}
USERS_PACKAGES = ("scikit-learn",)
PASSES = Trial(outcome=Outcome.PASS, steps=10)
CRASH = Trial(outcome=Outcome.CRASH, error="SIGSEGV", steps=40)


def known_fault(reason):
    """Marks a test of the right verdict that the search does not give yet. It fails as soon as the search does."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)


def raises(error="ValueError", line=7, **more):
    return Trial(outcome=Outcome.EXCEPTION, error=error, message=error, location=Location("train.py", line), **more)


def at_least(environment, axis, version):
    return numbers(environment.axes[axis]) >= numbers(version)


def since(axis, version, failure=None):
    return lambda environment: (failure or raises()) if at_least(environment, axis, version) else None


def known_good(tensorflow, **changed):
    """Each minor has its own Keras, and the NumPy and protobuf of its time."""
    n = numbers(tensorflow)[1]
    companions = {"keras": f"2.{n}.0", "numpy": VERSIONS["numpy"][n], "protobuf": VERSIONS["protobuf"][n // 4]}
    return Environment("3.9.0", {"tensorflow": tensorflow, **companions, **changed})


def crashes_since(version, rate, failure=CRASH):
    """Returns a history in which a failure comes and goes. The first trial of 2.15.1 always shows it."""

    def history(environment, request, random):
        reproduces = environment.tensorflow == "2.15.1" and not request.attempt
        if at_least(environment, "tensorflow", version) and (reproduces or random.random() < rate):
            return failure
        return None

    return history


class SimulatedLab:
    def __init__(self, history, *, unbuildable=(), width=1, has_images=False, seed=0):
        """`history(environment, request, random)` gives the failure, or None."""
        self.width, self.has_images = width, has_images
        self.requests, self.batches, self.built_ahead = [], [], []
        self._history, self._unbuildable, self._random = history, unbuildable, random.Random(seed)

    def run(self, requests):
        self.requests += requests
        self.batches.append(len(requests))
        return [self._history(request.environment, request, self._random) or PASSES for request in requests]

    def versions(self, environment, axis):
        return VERSIONS[axis]

    def known_good(self, tensorflow):
        """As the planner does, it carries the user's own packages along."""
        if tensorflow in self._unbuildable:
            return None
        origin = self.requests[0].environment
        users = {name: version for name, version in origin.packages.items() if name in USERS_PACKAGES}
        return known_good(tensorflow, **users)

    def change(self, environment, changes, *, force=False, toward={}):  # noqa: B006
        packages = {**environment.packages, **{name: v for name, v in toward.items() if name != "keras"}}
        for name, wanted in changes.items():
            if wanted and not wanted[0].isdigit():
                fitting = list(SpecifierSet("" if wanted == ANY else wanted).filter(VERSIONS[name]))
                if not fitting:
                    return None
                wanted = fitting[-1]
            packages[name] = wanted
        if minor(packages["keras"]) != minor(packages["tensorflow"]) and not force:
            return None
        return replace(environment, packages={name: version for name, version in packages.items() if version})

    def with_switch(self, environment, switch):
        return replace(environment, variables={switch: "1"})

    def is_installed(self, tensorflow):
        return False

    def expect(self, tensorflow):
        pass

    def expect_image(self, like, *, tensorflow):
        self.built_ahead.append((len(self.requests), like.tensorflow if tensorflow else None))


def bisect(origin, fails, *, lab_options=None, **question):
    """`fails` takes the environment alone."""
    lab = SimulatedLab(lambda environment, *_: fails(environment), **(lab_options or {}))
    return search(Question(origin=origin, rules=all_rules(), **question), lab), lab
