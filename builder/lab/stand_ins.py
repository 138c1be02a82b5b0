"""Choosing the lock that a trial runs: the environment's own, or a stand-in where that saves a download."""

from collections.abc import Collection

from builder.lab.candidates import Candidates
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.model.trial import StandIn
from builder.model.versions import minor


class StandIns:
    def __init__(self, candidates: Candidates, installed: Collection[str]) -> None:
        """`installed` lists the framework's releases that the store had before the search."""
        self._candidates = candidates
        self._installed = installed
        self._run_so_far = [candidates.lock(candidates.origin)]

    def choose(self, environment: Environment, at_most: StandIn) -> tuple[StandIn, Lock]:
        """Returns the stand-in that leaves out what is not in the store yet, as far as allowed, and its lock."""
        own = self._candidates.lock(environment)
        lacking = {
            StandIn.CPU_BUILD: not (environment.framework_version in self._installed or self.has_the_wheel_of(own)),
            StandIn.WITHOUT_CUDA: own.cuda and not self._has_the_cuda_of(own),
        }
        for stand_in, is_lacking in lacking.items():
            if stand_in <= at_most and is_lacking and (lock := self._candidates.stand_in(environment, stand_in)):
                return stand_in, lock
        return StandIn.NONE, own

    def add(self, lock: Lock) -> None:
        """Notes that a trial has needed the lock's downloads."""
        self._run_so_far.append(lock)

    def has_the_wheel_of(self, lock: Lock) -> bool:
        return any(wheel_of(each) == wheel_of(lock) for each in self._run_so_far)

    def _has_the_cuda_of(self, lock: Lock) -> bool:
        return any((each.cuda, each.cudnn) == (lock.cuda, lock.cudnn) for each in self._run_so_far)


def wheel_of(lock: Lock) -> tuple[str, str]:
    """Returns a value that is equal for two locks with the same wheel of the framework."""
    return lock.framework_package.pin, minor(lock.python.version)
