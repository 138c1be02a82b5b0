"""Putting the user's options, their project and the catalogue together into the question that the search is asked."""

from collections.abc import Mapping

from builder.catalog.combinations import companions, tied_packages, turning_points
from builder.catalog.suitability import Suitability, Support
from builder.commands.bisect_request import BisectRequest
from builder.commands.good_environment import good_environment
from builder.commands.origin import Origin
from builder.diagnose.rules import all_rules
from builder.lab.candidates import Candidates
from builder.model.environment import Environment
from builder.model.errors import Unbuildable
from builder.search.card import Card
from builder.search.question import Question
from builder.system import progress


def question_for(request: BisectRequest, origin: Origin, candidates: Candidates, imported: list[str]) -> Question:
    options = request.search
    good = None
    if options.good:
        good = good_environment(options.good, origin, candidates)
    return Question(
        origin=origin.lock.environment,
        today=_as_of_today(request, origin, candidates),
        good=good,
        repeat=options.repeat,
        max_trials=options.max_trials,
        quick=options.quick,
        may_train_longer=not request.limits.max_steps,
        on_gpu=origin.gpu is not None,
        card=card_for(origin.planner.suitabilities()),
        rules=all_rules(),
        imported=tuple(imported),
        companions=companions(),
        tied=tied_packages(),
        turning_points=turning_points(),
    )


def card_for(by_minor: Mapping[str, Suitability]) -> Card:
    from_ptx = [name for name, suits in by_minor.items() if suits.support is Support.PTX]
    long_shots = [name for name, suits in by_minor.items() if suits.is_long_shot]
    return Card(from_ptx=frozenset(from_ptx), long_shots=frozenset(long_shots))


def _as_of_today(request: BisectRequest, origin: Origin, candidates: Candidates) -> Environment | None:
    """Returns what pip would install today, where the requirements leave that open and it is not the origin."""
    pins = request.environment.pins
    has_requirements = origin.project.needs or origin.project.notebook_installs
    asks_for_a_known_good_one = pins.tensorflow and not has_requirements
    if not origin.leaves_versions_open or pins.as_of or asks_for_a_known_good_one:
        return None
    try:
        today = candidates.add(origin.planner.as_of_today(origin.lock, origin.needs))
    except Unbuildable as refusal:
        progress.note(f"As of today the requirements do not resolve, so that is not tried. {refusal.message}")
        return None
    return today if today != origin.lock.environment else None
