"""A Lab with a small index of made-up packages, in which a function decides what each environment does.

As on the real index, each TensorFlow runs on a few Pythons, needs a Keras that fits, and has a NumPy, a protobuf and
a CUDA of its time. transformers needs the huggingface-hub of its own major. Pairs that do not fit fail on import.
"""

import random
from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet

from builder.catalog.combinations import Combinations
from builder.catalog.releases import all_releases, current_releases, find_release
from builder.diagnose.causes import all_switches, known_causes
from builder.model.environment import ANY, Environment
from builder.model.options import DEFAULT_MAX_TRIALS
from builder.model.trial import LibraryFrame, Location, Outcome, Purpose, StandIn, Trial
from builder.model.versions import major, minor, numbers
from builder.search.lab import Budget, Need
from builder.search.question import Question
from builder.search.search import search
from tests.support import TF

TENSORFLOW = [release.version for release in current_releases(TF) if "post" not in release.version]
LEGACY = [release.version for release in all_releases(TF) if release.is_legacy]
NEWEST, OLDEST = TENSORFLOW[-1], TENSORFLOW[0]
PROBABILITY = "tensorflow-probability"
VERSIONS = {
    "tensorflow": TENSORFLOW,
    "keras": [f"2.{n}.0" for n in range(1, 16)] + [f"3.{n}.0" for n in range(14)],
    "numpy": [f"1.{n}.{patch}" for n in range(17, 27) for patch in range(3)] + ["2.0.0", "2.0.1", "2.1.0"],
    "protobuf": [f"{n}.{m}.0" for n in range(3, 7) for m in range(3)],
    "tensorboard": ["2.0.0"],
    PROBABILITY: [f"0.{n}.0" for n in range(9, 31)],
    "scikit-learn": ["1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.3.1", "1.4.0", "1.4.1", "1.5.0"],
    "pandas": [f"{n}.{m}.0" for n in (1, 2) for m in range(4)],
    "pillow": [f"{n}.{m}.0" for n in range(8, 12) for m in range(3)],
    "transformers": [f"4.{n}.0" for n in range(30, 46)] + ["5.0.0", "5.1.0"],
    "huggingface-hub": ["0.35.0", "0.36.0", "1.0.0", "1.4.0"],
    "cuda": ["10.1", "11.0", "11.2", "11.8", "12.2", "12.3", "12.5", "12.9"],
    "cudnn": ["7.6", "8.0", "8.1", "8.9", "9.3", "9.10"],
}
USERS_PACKAGES = ("scikit-learn", "pandas", "pillow", "transformers")
COMPANIONS = frozenset({"keras", "numpy", "protobuf", "tensorboard"})
_COMBINATIONS = Combinations(TF)
PASSES = Trial(outcome=Outcome.PASS, steps=10)
CRASH = Trial(outcome=Outcome.CRASH, error="SIGSEGV", steps=40)


def raises(error="ValueError", line=7, **more):
    return Trial(outcome=Outcome.EXCEPTION, error=error, message=error, location=Location("train.py", line), **more)


def raised_in(package, error="ValueError", **more):
    return raises(error, packages=(package,), library_frames=(LibraryFrame(f"{package}/code.py", 1, "call"),), **more)


def lacks_a_name(line=7, package=None):
    """Returns a plain failure, which points at the package if one is given."""
    failure = raises("AttributeError", line, packages=(package,) if package else ())
    return replace(failure, message=f"AttributeError: module '{'x' * line}' has no attribute 'old'")


DOES_NOT_IMPORT = raises("ImportError", line=1, in_import=True)


def at_least(environment, axis, version):
    return numbers(environment.axes[axis]) >= numbers(version)


def since(axis, version, failure=None):
    return lambda environment: (failure or raises()) if at_least(environment, axis, version) else None


def first_of(*histories):
    """Returns the history of a script that meets these faults in this order."""

    def fails(environment):
        for history in histories:
            if failure := history(environment):
                return failure
        return None

    return fails


@dataclass(frozen=True)
class Breakage:
    """A fault that came with one version, and that a later one may have mended."""

    axis: str
    first_bad: str
    failure: Trial
    mended_in: str | None = None

    def __call__(self, environment):
        is_mended = self.mended_in and at_least(environment, self.axis, self.mended_in)
        return self.failure if at_least(environment, self.axis, self.first_bad) and not is_mended else None


def crashes_since(version, rate, failure=CRASH):
    """Returns a history in which a failure comes and goes. The first trial of 2.15.1 always shows it."""

    def history(environment, request, random):
        reproduces = environment.framework_version == "2.15.1" and not request.attempt
        if at_least(environment, "tensorflow", version) and (reproduces or random.random() < rate):
            return failure
        return None

    return history


def known_good(tensorflow, *, python=None, gpu=False, **changed):
    n = 1 if tensorflow in LEGACY else numbers(tensorflow)[1]
    combination = _COMBINATIONS.of(tensorflow)
    python = _COMBINATIONS.python_for(find_release(TF, tensorflow), preferred=python)
    keras = f"2.{n}.0" if n < 16 else f"3.{2 * (n - 16)}.0"
    companions = {"keras": keras, "numpy": VERSIONS["numpy"][n], "protobuf": VERSIONS["protobuf"][n // 4]}
    packages = _with_what_they_require({"tensorflow": tensorflow, **companions, **changed})
    stack = (combination.cuda, combination.cudnn) if gpu else ()
    return Environment(f"{minor(python)}.0", packages, *stack)


def _with_what_they_require(packages):
    if "transformers" not in packages or _hub_fits(packages):
        return packages
    return {**packages, "huggingface-hub": "1.4.0" if major(packages["transformers"]) == "5" else "0.36.0"}


def _hub_fits(packages):
    hub = packages.get("huggingface-hub")
    return hub and (major(hub) == "1") == (major(packages["transformers"]) == "5")


def _keras_fits(packages):
    if packages["tensorflow"] in LEGACY:
        return packages["keras"] == "2.1.0"
    if numbers(packages["tensorflow"]) >= (2, 16):
        return major(packages["keras"]) == "3"
    return minor(packages["keras"]) == minor(packages["tensorflow"])


def is_mismatched(environment):
    """TensorFlow Probability does not declare that it needs a TensorFlow of its time."""
    packages = environment.packages
    if PROBABILITY in packages and numbers(packages[PROBABILITY])[1] > numbers(environment.framework_version)[1] + 8:
        return True
    return not _keras_fits(packages) or ("transformers" in packages and not _hub_fits(packages))


class SimulatedLab:
    def __init__(
        self,
        history,
        *,
        origin,
        unbuildable=(),
        unpinned=False,
        width=1,
        has_images=False,
        seed=0,
        forecasts=(),
        room=1,
        has_stand_ins=False,
    ):
        """`history(environment, request, random)` gives the failure, or None.

        With `unpinned`, another TensorFlow comes with the user's packages of its own time. `forecasts` are what
        reading the releases gives for every failure, whether or not that is true.
        """
        self._forecasts = forecasts
        self._room = room
        self._has_stand_ins = has_stand_ins
        self.expected = []
        self.likely_answers = []
        self.budget = Budget()
        self.width, self.has_images = width, has_images
        self.requests, self.trials, self.batches, self.kept = [], [], [], []
        self._history, self._unbuildable, self._unpinned = history, unbuildable, unpinned
        self._origin = origin
        self._random = random.Random(seed)

    def run(self, requests):
        self.budget.spend(len(requests))
        requests = [replace(request, stand_in=self._stand_in_for(request)) for request in requests]
        trials = [replace(self._trial(request), stand_in=request.stand_in) for request in requests]
        self.requests += requests
        self.trials += trials
        self.batches.append(len(requests))
        return trials

    def _stand_in_for(self, request):
        """As the real lab does, it leaves out what no trial has needed so far."""
        if not self._has_stand_ins:
            return StandIn.NONE
        if request.purpose in (Purpose.ON_CPU, Purpose.CPU_BUILD):
            return StandIn.WITHOUT_CUDA if request.purpose is Purpose.ON_CPU else StandIn.CPU_BUILD
        environment = request.environment
        wheels = {each.environment.framework_version for each in self.requests if each.stand_in < StandIn.CPU_BUILD}
        if request.stand_in is StandIn.CPU_BUILD and environment.framework_version not in wheels:
            return StandIn.CPU_BUILD
        has_its_cuda = not environment.cuda or (environment.cuda, environment.cudnn) in self.stacks
        return StandIn.NONE if has_its_cuda else min(request.stand_in, StandIn.WITHOUT_CUDA)

    @property
    def stacks(self):
        """The pairs of CUDA and cuDNN that the trials have needed."""
        return {(each.environment.cuda, each.environment.cudnn) for each in self.requests if not each.stand_in}

    def _trial(self, request):
        if is_mismatched(request.environment):
            return DOES_NOT_IMPORT
        return self._history(request.environment, request, self._random) or PASSES

    def inherited(self):
        return []

    def keep(self, environment):
        self.kept.append((len(self.requests), environment))

    def versions(self, environment, axis):
        if axis == "tensorflow":
            return [*LEGACY, *TENSORFLOW]
        return list(find_release(TF, environment.framework_version).pythons) if axis == "python" else VERSIONS[axis]

    def known_good(self, tensorflow):
        """As the planner does, it carries the user's own packages along."""
        if tensorflow in self._unbuildable:
            return None
        origin = self._origin
        n = numbers(tensorflow)[1]
        users = {name: version for name, version in origin.packages.items() if name in USERS_PACKAGES}
        if self._unpinned and tensorflow != origin.framework_version:
            users = {name: VERSIONS[name][(len(VERSIONS[name]) - 1) * n // 22] for name in users}
        if PROBABILITY in origin.packages:
            users[PROBABILITY] = f"0.{n + 8}.0"
        return known_good(tensorflow, python=origin.python, gpu=bool(origin.cuda), **users)

    def change(self, environment, changes, *, force=False, toward={}):  # noqa: B006
        axes = dict(environment.axes)
        for axis, wanted in changes.items():
            if wanted and not wanted[0].isdigit():
                fitting = list(SpecifierSet("" if wanted == ANY else wanted).filter(VERSIONS[axis]))
                if not fitting:
                    return None
                wanted = fitting[-1]
            axes[axis] = wanted
        python, cuda, cudnn = (axes.pop(axis, None) for axis in ("python", "cuda", "cudnn"))
        packages = {name: version for name, version in axes.items() if version}
        if not force:
            packages = self._resolved(packages, changes, toward)
        if not packages or not find_release(TF, environment.framework_version).supports(python):
            return None
        return Environment(f"{minor(python)}.0", packages, cuda, cudnn, environment.variables)

    def _resolved(self, packages, changes, toward):
        for name, version in toward.items():
            if name in packages and name not in changes and _keras_fits({**packages, name: version}):
                packages = {**packages, name: version}
        if "transformers" in packages and not _hub_fits(packages) and "huggingface-hub" in changes:
            if "transformers" in changes:
                return None
            packages = {**packages, "transformers": "5.1.0" if major(changes["huggingface-hub"]) == "1" else "4.45.0"}
        return _with_what_they_require(packages) if _keras_fits(packages) else None

    def years_back(self, environment, packages, years):
        """Each package's releases are spread evenly over six years."""
        older = {}
        for name in packages:
            place = VERSIONS[name].index(environment.packages[name]) - len(VERSIONS[name]) * years // 6
            older[name] = VERSIONS[name][max(place, 0)]
        return self.change(environment, older)

    def with_switch(self, environment, name):
        return replace(environment, variables={**environment.variables, **all_switches()[name].variables})

    def forecasts(self, environment, failure):
        return [each for each in self._forecasts if each.good != environment.axes[each.axis]]

    def forecast_between(self, axis, *, good, bad, failure):
        return next((each for each in self._forecasts if each.axis == axis), None)

    def is_installed(self, tensorflow):
        return False

    def expect(self, releases, need):
        if need is not Need.IF_IT_STALLS:
            self.expected += releases

    def expect_as_the_answer(self, environment):
        self.likely_answers.append(environment)

    def room_for(self, environment):
        return max(self.width, self._room)


def question_about(origin, **more):
    """The script imports each of the user's packages that the environment has."""
    return Question(
        origin=origin,
        known_causes=known_causes(),
        imported=tuple(name for name in origin.packages if name in (*USERS_PACKAGES, PROBABILITY, "numpy")),
        **more,
    )


def bisect(origin, fails, *, lab_options=None, **question):
    """`fails` takes the environment alone."""
    return bisect_by_trial(origin, lambda environment, *_: fails(environment), lab_options=lab_options, **question)


def bisect_by_trial(origin, history, *, lab_options=None, max_trials=DEFAULT_MAX_TRIALS, **question):
    lab = SimulatedLab(history, origin=origin, **(lab_options or {}))
    lab.budget.max_trials = max_trials
    return search(question_about(origin, **question), lab), lab
