"""A Lab in which a function decides what each environment does."""

import random
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from builder.catalog.releases import all_releases
from builder.diagnose.rules import all_rules
from builder.model.environment import ANY, Environment
from builder.model.trial import Location, Outcome, Trial
from builder.model.versions import minor, numbers
from builder.search.search import Question, search

TENSORFLOW = [release.version for release in all_releases() if "post" not in release.version]
VERSIONS = {
    "tensorflow": TENSORFLOW,
    "keras": [f"2.{n}.0" for n in range(1, 23)],
    "numpy": [f"1.{n}.{patch}" for n in range(17, 27) for patch in range(3)] + ["2.0.0", "2.0.1", "2.1.0"],
    "protobuf": [f"{n}.{m}.0" for n in range(3, 7) for m in range(3)],
    "tensorboard": ["2.0.0"],
    "python": ["3.9"],
}
PASSES = Trial(outcome=Outcome.PASS, steps=10)


def raises(error="ValueError", line=7, **more):
    return Trial(outcome=Outcome.EXCEPTION, error=error, message=error, location=Location("train.py", line), **more)


def at_least(environment, axis, version):
    return numbers(environment.axes[axis]) >= numbers(version)


def known_good(tensorflow, **changed):
    """Each minor has its own Keras, and the NumPy and protobuf of its time."""
    n = numbers(tensorflow)[1]
    companions = {"keras": f"2.{n}.0", "numpy": VERSIONS["numpy"][n], "protobuf": VERSIONS["protobuf"][n // 4]}
    return Environment("3.9.0", {"tensorflow": tensorflow, **companions, **changed})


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
        return None if tensorflow in self._unbuildable else known_good(tensorflow)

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
