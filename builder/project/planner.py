"""From a project's needs, the user's pins and the GPU to locks: the user's own, and the known-good ones near it."""

import datetime
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from builder.catalog import stacks
from builder.catalog.combinations import Combination, Combinations, companions, directml
from builder.catalog.gpus import Gpu
from builder.catalog.releases import Release, all_releases, find_release
from builder.catalog.suitability import Support, suitability
from builder.diagnose.setup import untested_mix
from builder.environment import TENSORFLOW_CPU
from builder.errors import InputError, Unbuildable
from builder.lock.locker import Locker, Wanted, exact_version
from builder.lock.model import Lock, Target
from builder.progress import Progress
from builder.project.needs import Needs
from builder.versions import major, minor


@dataclass(frozen=True, kw_only=True)
class Pins:
    tensorflow: str | None = None
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    as_of: datetime.date | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())


class Planner:
    def __init__(self, locker: Locker, combinations: Combinations, gpu: Gpu | None, progress: Progress) -> None:
        self.locker = locker
        self.gpu = gpu
        self._combinations = combinations
        self._progress = progress

    def lock(self, needs: Needs, pins: Pins, *, keeping: Lock | None = None, allow_impossible: bool = False) -> Lock:
        """`keeping` is an earlier lock whose versions stay where they can. A failing set-up may be impossible."""
        release = self._release(needs, pins, keeping)
        combination = self._combinations.of(release.version)
        python = pins.python or needs.python or self._python(release, needs, keeping)
        # A file's pins for TensorFlow's companions belong to the file's own TensorFlow.
        moved = needs.tensorflow and not needs.tensorflow.contains(release.version, prereleases=True)
        requirements = [r for r in needs.requirements if not (moved and r.name in companions())]
        requirements = [r for r in requirements if str(r) != "keras"]  # Unpinned, it is the one TensorFlow brings.
        wanted = replace(
            self._wanted(release, python),
            requirements=tuple(sorted(map(str, requirements))),
            constraints=tuple(sorted(needs.constraints)),
            as_of=pins.as_of,
        )
        if keeping and keeping.core.version == release.version:
            wanted = replace(wanted, preferences=keeping.environment.packages)
        if self._uses_cuda:
            stack = self._stack(combination, pins.cuda or needs.cuda, pins.cudnn or needs.cudnn, pinned=bool(pins.cuda))
            self._check(release, stack, allow_impossible)
            wanted = replace(wanted, cuda=stack.cuda, cudnn=stack.cudnn)
        elif pins.cuda or pins.cudnn:
            raise InputError("--cuda and --cudnn need an NVIDIA GPU as the target.", "Name one, such as --gpu sm_86.")
        if self.gpu and not self._uses_cuda:
            self._progress.note(f"{self.gpu} gets TensorFlow {release.version} with DirectML, which is unverified.")
            wanted = replace(wanted, core=TENSORFLOW_CPU, requirements=(*wanted.requirements, directml()[1]))
        if not release.listed:
            self._progress.note(
                f"TensorFlow {release.version} is newer than envbuild's catalogue, so it is unverified."
            )
        return self._checked_against_hashes(self.locker.lock(wanted), needs)

    def retargeted(self, lock: Lock, *, allow_impossible: bool = False) -> Lock:
        """The same packages, for this planner's GPU."""
        if not self.gpu:
            return replace(lock, target=None, cuda=None, cudnn=None)
        if lock.cuda and self._uses_cuda:
            self._check(find_release(lock.core.version), self._combination_in(lock), allow_impossible)
        elif self._uses_cuda:
            combination = self._combinations.of(lock.core.version)
            self._check(find_release(lock.core.version), combination, allow_impossible)
            lock = self.locker.change(lock, {"cuda": combination.cuda, "cudnn": combination.cudnn})
        return replace(lock, target=self._target)

    def releases(self) -> list[Release]:
        """Those that the GPU can run."""
        if self.gpu and not self._uses_cuda:
            return [find_release(directml()[0])]
        return [r for r in all_releases() if self._support(self._combinations.of(r.version)) is not Support.IMPOSSIBLE]

    def can_run(self, lock: Lock) -> bool:
        return not lock.cuda or self._support(self._combination_in(lock)) is not Support.IMPOSSIBLE

    def known_good(self, version: str, *, like: Lock, needs: Needs, imported: Collection[str]) -> Lock:
        """That release with its own companions, and as much of the rest of the user's environment as fits."""
        release = find_release(version)
        python = self._combinations.of(version).python_for(release, like.python.version)
        wanted = replace(self._wanted(release, python), core=like.core.name, variables=like.variables, force_pins=False)
        asked = needs.requirements or [Requirement(package.pin) for package in like.packages if package != like.core]
        own = [r for r in asked if r.name not in companions()]
        own += [Requirement(directml()[1])] if like.core.name == TENSORFLOW_CPU else []
        # Not every release brings every companion. Keras is left to TensorFlow, which knows which one fits.
        added = [r.name for r in asked if r.name in companions() - {"keras"} and r.name in {*imported, "tensorboard"}]
        failure = Unbuildable(f"TensorFlow {version} cannot be locked.")
        for requirements in _loosening(own, imported):
            try:
                return self.locker.lock(replace(wanted, requirements=tuple(sorted([*requirements, *added]))))
            except Unbuildable as error:
                failure = error
        raise failure

    @property
    def _uses_cuda(self) -> bool:
        return bool(self.gpu and self.gpu.capability)

    @property
    def _target(self) -> Target | None:
        return Target(self.gpu.name, self.gpu.capability, self.gpu.driver) if self.gpu else None

    def _wanted(self, release: Release, python: str) -> Wanted:
        combination = self._combinations.of(release.version)
        cuda, cudnn = (combination.cuda, combination.cudnn) if self._uses_cuda else (None, None)
        return Wanted(release=release, python=python, cuda=cuda, cudnn=cudnn, target=self._target)

    def _combination_in(self, lock: Lock) -> Combination:
        assert lock.cuda and lock.cudnn
        return replace(self._combinations.of(lock.core.version), cuda=lock.cuda.version, cudnn=lock.cudnn.version)

    def _support(self, combination: Combination) -> Support:
        return suitability(combination, self.gpu).support if self.gpu else Support.NATIVE

    def _release(self, needs: Needs, pins: Pins, keeping: Lock | None) -> Release:
        if self.gpu and not self._uses_cuda:
            if pins.tensorflow not in (None, directml()[0], minor(directml()[0])):
                raise InputError(
                    f"DirectML works with TensorFlow {directml()[0]} alone.", "Drop --tf, or use --gpu none."
                )
            return find_release(directml()[0])
        if pins.tensorflow:
            return find_release(pins.tensorflow)
        if needs.unversioned_tensorflow and not needs.tensorflow:
            raise InputError(
                f"{needs.unversioned_tensorflow} installs TensorFlow from a file and does not say which version.",
                "Add --tf, or write the list with `pip list --format=freeze`.",
            )
        allowed = needs.tensorflow or SpecifierSet()
        for constraint in map(Requirement, needs.constraints):
            allowed &= constraint.specifier if constraint.name == "tensorflow" else SpecifierSet()
        if exact := exact_version(Requirement(f"tensorflow{allowed}")):
            return find_release(exact + ".0" * (exact.count(".") == 1))
        if keeping and allowed.contains(keeping.core.version) and not pins:
            return find_release(keeping.core.version)
        return self._newest(allowed, needs, pins)

    def _newest(self, allowed: SpecifierSet, needs: Needs, pins: Pins) -> Release:
        python, cuda = pins.python or needs.python, pins.cuda or needs.cuda
        fitting = [
            release
            for release in self.releases()
            if allowed.contains(release.version)
            and release.date <= (pins.as_of or release.date)
            and (release.supports(python) if python else any(map(needs.python_range.contains, _patched(release))))
        ]
        if not fitting:
            limits = {
                "TensorFlow": allowed,
                "Python": python or needs.python_range,
                "GPU": self.gpu,
                "date": pins.as_of,
            }
            said = ", ".join(f"{name} {value}" for name, value in limits.items() if value)
            raise InputError(
                f"No TensorFlow release fits {said}.", "`envbuild combos` lists what there is, and why not."
            )

        def merit(release: Release) -> tuple[bool, bool, bool]:
            combination = self._combinations.of(release.version)
            native = self._support(combination) is Support.NATIVE
            return combination.cuda == cuda, major(combination.cuda) == major(cuda or ""), native

        return max(fitting[::-1], key=merit)

    def _python(self, release: Release, needs: Needs, keeping: Lock | None) -> str:
        usual = self._combinations.of(release.version).python_for(release, keeping.python.version if keeping else None)
        choices = (p for p in (usual, *release.pythons[::-1]) if needs.python_range.contains(f"{minor(p)}.99"))
        return next(choices, usual)

    def _stack(self, combination: Combination, cuda: str | None, cudnn: str | None, *, pinned: bool) -> Combination:
        if cuda and not pinned and minor(cuda) not in stacks.toolkit_versions():
            self._progress.note(f"envbuild has no CUDA {cuda}; taking the known-good CUDA {combination.cuda}.")
            cuda = None
        cuda = minor(cuda or combination.cuda)
        stacks.toolkit(cuda)
        usual = (
            combination.cudnn if combination.cudnn in stacks.cudnn_versions(cuda) else stacks.cudnn_versions(cuda)[0]
        )
        return replace(combination, cuda=cuda, cudnn=minor(cudnn or usual))

    def _check(self, release: Release, stack: Combination, allow_impossible: bool) -> None:
        assert self.gpu
        known_good = self._combinations.of(release.version)
        if stack != known_good and (mix := untested_mix(release.version, stack.built_for, stack.cuda, stack.cudnn)):
            self._progress.note(f"Warning: {mix}")
        fit = suitability(stack, self.gpu)
        said = f"TensorFlow {release.version} with CUDA {stack.cuda} on {self.gpu}: {fit.reason}."
        if fit.support is Support.IMPOSSIBLE and not allow_impossible:
            raise InputError(said, "`envbuild combos` with the same --gpu lists what the card can run.")
        if fit.support is not Support.NATIVE:
            natives = [c for c in self._combinations.all() if self._support(c) is Support.NATIVE]
            self._progress.note(f"Warning: {said}" + ("" if natives else " No released wheel has native code for it."))

    def _checked_against_hashes(self, lock: Lock, needs: Needs) -> Lock:
        for package in lock.packages:
            listed = needs.hashes.get(package.name)
            if listed and listed.isdisjoint(file.sha256 for file in package.files):
                raise InputError(
                    f"{needs.origin} has hashes for {package.pin}, and its Linux file matches none.",
                    "Add the hash of the Linux wheel, or check that the index is the one you mean.",
                )
        return lock


def _patched(release: Release) -> list[str]:
    return [f"{python}.99" for python in release.pythons]


def _loosening(requirements: list[Requirement], imported: Collection[str]) -> Iterator[list[str]]:
    """The user's other packages as they are; then at any version; then only those that the code imports."""
    yield list(map(str, requirements))
    loose = [Requirement(str(requirement)) for requirement in requirements]
    for requirement in loose:
        requirement.specifier = SpecifierSet()
    yield list(map(str, loose))
    yield [str(requirement) for requirement in loose if requirement.name in imported]
