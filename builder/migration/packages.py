"""Adding a package or holding one back, where no edit helps. The proposals and their order are those of a bisect."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from packaging.utils import canonicalize_name

from builder.catalog.packages import package_of
from builder.migration.attempts import Attempt, Attempts, Step
from builder.model.environment import Environment
from builder.model.trial import Outcome, Purpose, Trial
from builder.search.candidate import Candidate, with_what_fits
from builder.search.downloads import Downloads
from builder.search.evidence import Evidence
from builder.search.lab import Observation, Why
from builder.search.question import Question
from builder.search.repair.chances import Source
from builder.search.repair.frontier import Frontier, Proposal, Proposer
from builder.search.repair.proposers import Proposers

LEAST_CHANCE = 0.12
"""A migration is after edits to the code, so it tries fewer packages than a bisect does."""


@dataclass(frozen=True)
class Packages:
    """What is known of the project's packages."""

    imported: tuple[str, ...] = ()
    bisected: Mapping[str, str] = field(default_factory=dict)
    """The version of each package that the last bisect had to move."""


def package_steps(attempts: Attempts, current: Attempt, good: Environment, packages: Packages) -> Iterator[Step]:
    """Yields the attempt's patch in other environments with the same framework, the best chance first."""
    lab = attempts.lab
    environment = current.environment
    framework = environment.framework
    evidence = Evidence()
    evidence.add(Observation(environment, Purpose.SCRIPT, current.trial))
    failure = _with_packages_of_the_good_side(current.trial, environment, good)
    proposers = Proposers(
        question=Question(origin=environment, good=good, imported=packages.imported),
        lab=lab,
        evidence=evidence,
        downloads=Downloads(lab),
        origin=environment,
        current=Candidate(environment),
        failure=failure,
    ).of_packages()
    if packages.bisected:
        as_bisected = Proposal(lambda: [with_what_fits(lab, Candidate(environment), packages.bisected, holding={})])
        proposers.append(Proposer(Source.CERTAIN, Why.INHERITED, iter([as_bisected])))
    if failure.outcome is Outcome.UNBUILDABLE or failure.in_import:
        proposers.append(Proposer(Source.COMPANIONS_OF_THEN, Why.NAMED, _without_pins(attempts, environment)))

    frontier = Frontier[None](framework)
    frontier.add(None, failure, proposers)
    while choice := frontier.take(lambda _, __, chance: chance >= LEAST_CHANCE):
        for other in (candidate.environment for candidate in choice.candidates):
            if choice.proposer.source is Source.COMPANIONS_OF_THEN or _has_the_same_framework(other, environment):
                step = Step(other, current.patch, choice.proposer.why)
                yield step
                evidence.add(Observation(other, Purpose.SCRIPT, attempts.make(step).trial))


def _without_pins(attempts: Attempts, environment: Environment) -> Iterator[Proposal]:
    """Proposes the same release without the project's pins, which may be too old to install or to import."""
    if unpinned := attempts.lab.known_good(environment.framework_version, python=environment.python, keep_pins=False):
        yield Proposal.of(Candidate(unpinned))


def _with_packages_of_the_good_side(failure: Trial, environment: Environment, good: Environment) -> Trial:
    """Adds to the suspects each package that the message mentions and that only the good environment has."""
    words = re.findall(r"[A-Za-z][\w-]+", failure.message)
    mentioned = [package_of(word) or canonicalize_name(word) for word in words]
    missing = [package for package in mentioned if package in good.packages and package not in environment.packages]
    return replace(failure, suspects=tuple(dict.fromkeys([*missing, *failure.suspects])))


def _has_the_same_framework(changed: Environment, environment: Environment) -> bool:
    return not any(map(environment.framework.owns, environment.changes_to(changed)))
