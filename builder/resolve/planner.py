"""From a project's needs, the user's pins and the GPU to locks: the user's own, and the known-good ones near it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combination, Combinations, companions, directml
from builder.catalog.releases import Release, all_releases, find_release
from builder.catalog.suitability import Support, suitability, untested_mix
from builder.model.environment import TENSORFLOW_CPU
from builder.model.errors import InputError, Unbuildable
from builder.model.gpu import Gpu
from builder.model.lock import Lock
from builder.model.pins import Pins
from builder.model.progress import Progress
from builder.model.versions import major, minor, numbers
from builder.project import markers
from builder.project.needs import Needs
from builder.resolve.choosing import Choice, Leniency, choose
from builder.resolve.fitting import applying
from builder.resolve.locker import Locker, LockRequest
from builder.resolve.pairs import Pair, allowed_pairs

FIRST_TO_BRING_KERAS = (2, 5)


class Planner:
    def __init__(self, locker: Locker, combinations: Combinations, gpu: Gpu | None, progress: Progress) -> None:
        self.locker = locker
        self.gpu = gpu
        self._combinations = combinations
        self._progress = progress

    def choose(
        self, needs: Needs, pins: Pins, *, keeping: Lock | None = None, allow_impossible: bool = False
    ) -> Choice:
        """Locks the project's environment, and says nothing yet, since the caller may ask again with more packages.

        `keeping` is an earlier lock whose versions stay where they can. A failing set-up may be impossible for the GPU.
        """
        if (pins.cuda or pins.cudnn) and not self._uses_cuda:
            raise InputError("--cuda and --cudnn need an NVIDIA GPU as the target.", "Name one, such as --gpu sm_86.")

        def lock_pair(pair: Pair, leniency: Leniency) -> Lock:
            wanted = self._wanted_for(pair, needs, pins)
            wanted = replace(wanted, force_pins=leniency.force_pins, known_good_limits=leniency.known_good_limits)
            if keeping and keeping.tensorflow_package.version == pair.release.version:
                wanted = replace(wanted, preferences=keeping.environment.packages)
            return self.locker.lock(wanted)

        pairs = self._pairs(needs, pins, keeping)
        if self._uses_cuda and not allow_impossible:
            pairs = self._possible_for_the_gpu(pairs, needs, pins)
        self._wanted_for(pairs[0], needs, pins)  # A CUDA that envbuild lacks is refused here, and is no conflict.
        with self._progress.working("Resolving versions"):
            choice = choose(pairs, needs, pins, self.locker, lock_pair)
        _check_hashes(choice.lock, needs)
        return choice

    def announce(self, choice: Choice, needs: Needs) -> None:
        """Says why this pair was chosen, and what about it is unproven."""
        release, lock = choice.pair.release, choice.lock
        if choice.reason:
            self._progress.note(choice.reason)
        if lock.cuda and needs.cuda and minor(needs.cuda) not in cuda_stacks.toolkit_versions():
            self._progress.note(f"envbuild has no CUDA {needs.cuda}; taking CUDA {lock.cuda.version}.")
        if lock.cuda:
            self._warn(release, self._combination_in(lock))
        elif self.gpu:
            self._progress.note(f"{self.gpu} gets TensorFlow {release.version} with DirectML, which is unverified.")
        if not release.listed:
            self._progress.note(
                f"TensorFlow {release.version} is newer than envbuild's catalogue, so it is unverified."
            )

    def retargeted(self, lock: Lock, *, allow_impossible: bool = False) -> Lock:
        """The same packages, for this planner's GPU."""
        if not self.gpu:
            return replace(lock, target=None, cuda=None, cudnn=None)
        if self._uses_cuda:
            release = find_release(lock.tensorflow_package.version)
            stack = self._combination_in(lock) if lock.cuda else self._combinations.of(release.version)
            if self._support(stack) is Support.IMPOSSIBLE and not allow_impossible:
                raise self._impossible(release, stack)
            self._warn(release, stack)
            if not lock.cuda:
                lock = self.locker.change(lock, {"cuda": stack.cuda, "cudnn": stack.cudnn})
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
        wanted = replace(
            self._wanted(release, python),
            tensorflow_name=like.tensorflow_package.name,
            variables=like.variables,
            force_pins=False,
        )
        asked = [listed.without_marker().requirement for listed in needs.listed if listed.applies(python)]
        asked = asked or [Requirement(package.pin) for package in like.packages if package != like.tensorflow_package]
        own = [r for r in asked if r.name not in companions()]
        own += [Requirement(directml()[1])] if like.tensorflow_package.name == TENSORFLOW_CPU else []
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
    def _target(self) -> Gpu | None:
        return self.gpu.as_target() if self.gpu else None

    def _wanted(self, release: Release, python: str) -> LockRequest:
        combination = self._combinations.of(release.version)
        cuda, cudnn = (combination.cuda, combination.cudnn) if self._uses_cuda else (None, None)
        return LockRequest(release=release, python=python, cuda=cuda, cudnn=cudnn, target=self._target)

    def _combination_in(self, lock: Lock) -> Combination:
        assert lock.cuda and lock.cudnn
        return replace(
            self._combinations.of(lock.tensorflow_package.version), cuda=lock.cuda.version, cudnn=lock.cudnn.version
        )

    def _support(self, combination: Combination) -> Support:
        return suitability(combination, self.gpu).support if self.gpu else Support.NATIVE

    def _wanted_for(self, pair: Pair, needs: Needs, pins: Pins) -> LockRequest:
        requirements = [str(listed.requirement) for listed in applying(needs.listed, needs, pair)]
        if "keras" in requirements and numbers(pair.release.version) >= FIRST_TO_BRING_KERAS:
            requirements.remove("keras")  # Unpinned, it is the one that TensorFlow brings.
        constraints = [str(listed.requirement) for listed in applying(needs.constraints, needs, pair)]
        wanted = replace(
            self._wanted(pair.release, pair.python),
            requirements=tuple(sorted(requirements)),
            constraints=tuple(sorted(constraints)),
            as_of=pins.as_of,
        )
        if self._uses_cuda:
            stack = self._stack(pair.release, needs, pins)
            return replace(wanted, cuda=stack.cuda, cudnn=stack.cudnn)
        if self.gpu:
            return replace(wanted, tensorflow_name=TENSORFLOW_CPU, requirements=(*wanted.requirements, directml()[1]))
        return wanted

    def _pairs(self, needs: Needs, pins: Pins, keeping: Lock | None) -> list[Pair]:
        if self.gpu and not self._uses_cuda:
            version = directml()[0]
            if pins.tensorflow not in (None, version, minor(version)):
                raise InputError(f"DirectML works with TensorFlow {version} alone.", "Drop --tf, or use --gpu none.")
            pins = replace(pins, tensorflow=version)
        pairs = allowed_pairs(needs, pins, self._best_first(pins.cuda or needs.cuda), self._combinations)
        if not pairs:
            raise self._nothing_fits(needs, pins)
        if keeping:
            pairs = _kept_first(pairs, keeping, keep_release=not pins)
        return pairs

    def _best_first(self, cuda: str | None) -> list[Release]:
        """Orders the releases by how well they suit the CUDA that is asked for and the GPU, and then by age."""

        def merit(release: Release) -> tuple[bool, bool, bool, tuple[int, ...]]:
            combination = self._combinations.of(release.version)
            native = self._support(combination) is Support.NATIVE
            return (
                combination.cuda == cuda,
                major(combination.cuda) == major(cuda or ""),
                native,
                numbers(release.version),
            )

        return sorted(self.releases(), key=merit, reverse=True)

    def _nothing_fits(self, needs: Needs, pins: Pins) -> InputError:
        python = pins.python or needs.python
        limits = {
            "TensorFlow": needs.tensorflow_range(python or markers.all_pythons()[-1]),
            "Python": python or needs.python_range,
            "GPU": self.gpu,
            "date": pins.as_of,
        }
        said = ", ".join(f"{name} {value}" for name, value in limits.items() if value)
        return InputError(f"No TensorFlow release fits {said}.", "`envbuild combos` lists what there is, and why not.")

    def _possible_for_the_gpu(self, pairs: list[Pair], needs: Needs, pins: Pins) -> list[Pair]:
        stack_of = {release: self._stack(release, needs, pins) for release in {pair.release for pair in pairs}}
        possible = [pair for pair in pairs if self._support(stack_of[pair.release]) is not Support.IMPOSSIBLE]
        if not possible:
            raise self._impossible(pairs[0].release, stack_of[pairs[0].release])
        return possible

    def _stack(self, release: Release, needs: Needs, pins: Pins) -> Combination:
        combination = self._combinations.of(release.version)
        cuda = combination.cuda
        if needs.cuda and minor(needs.cuda) in cuda_stacks.toolkit_versions():
            cuda = needs.cuda
        cuda = minor(pins.cuda or cuda)
        cuda_stacks.toolkit(cuda)
        offered = cuda_stacks.cudnn_versions(cuda)
        usual = combination.cudnn if combination.cudnn in offered else offered[0]
        cudnn = minor(pins.cudnn or needs.cudnn or usual)
        cuda_stacks.cudnn(cudnn, cuda)
        return replace(combination, cuda=cuda, cudnn=cudnn)

    def _warn(self, release: Release, stack: Combination) -> None:
        known_good = self._combinations.of(release.version)
        if stack != known_good and (mix := untested_mix(release.version, stack.built_for, stack.cuda, stack.cudnn)):
            self._progress.note(f"Warning: {mix}")
        if self._support(stack) is not Support.NATIVE:
            warning = f"Warning: {self._fit_in_words(release, stack)}"
            if all(self._support(other) is not Support.NATIVE for other in self._combinations.all()):
                warning += " No released wheel has native code for it."
            self._progress.note(warning)

    def _impossible(self, release: Release, stack: Combination) -> InputError:
        hint = "`envbuild combos` with the same --gpu lists what the card can run."
        return InputError(self._fit_in_words(release, stack), hint)

    def _fit_in_words(self, release: Release, stack: Combination) -> str:
        assert self.gpu
        reason = suitability(stack, self.gpu).reason
        return f"TensorFlow {release.version} with CUDA {stack.cuda} on {self.gpu}: {reason}."


def _kept_first(pairs: list[Pair], keeping: Lock, *, keep_release: bool) -> list[Pair]:
    """Puts the earlier lock's Python, down to its patch, first for each release; and with the flag, its release."""
    releases = list(dict.fromkeys(pair.release for pair in pairs))
    kept_python = minor(keeping.python.version)

    def rank(pair: Pair) -> tuple[bool, int, bool]:
        is_kept = keep_release and pair.release.version == keeping.tensorflow_package.version
        return not is_kept, releases.index(pair.release), pair.python != kept_python

    ordered = sorted(pairs, key=rank)
    return [replace(pair, python=keeping.python.version) if pair.python == kept_python else pair for pair in ordered]


def _check_hashes(lock: Lock, needs: Needs) -> None:
    for package in lock.packages:
        listed = needs.hashes.get(package.name)
        if listed and listed.isdisjoint(file.sha256 for file in package.files):
            raise InputError(
                f"{needs.came_from} has hashes for {package.pin}, and its Linux file matches none.",
                "Add the hash of the Linux wheel, or check that the index is the one you mean.",
            )


def _loosening(requirements: list[Requirement], imported: Collection[str]) -> Iterator[list[str]]:
    """The user's other packages as they are; then at any version; then only those that the code imports."""
    yield list(map(str, requirements))
    loose = [Requirement(str(requirement)) for requirement in requirements]
    for requirement in loose:
        requirement.specifier = SpecifierSet()
    yield list(map(str, loose))
    yield [str(requirement) for requirement in loose if requirement.name in imported]
