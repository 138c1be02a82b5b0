"""Making the failure appear in the user's own environment, and testing whether it needs the GPU."""

from builder.model.environment import Environment
from builder.model.trial import Outcome, Purpose, Trial
from builder.search import reasons
from builder.search.candidate import Candidate
from builder.search.lab import Why
from builder.search.trials import Trials

QUICK_SECONDS = 60
QUICK_RUNS = 3
"""A script that passes within QUICK_SECONDS runs this often, since a crash may spare one run."""
_NOT_WORTH_A_CPU_RUN = (Outcome.SLOW, Outcome.NOT_LEARNING, Outcome.LEAK)


def reproduce(trials: Trials) -> tuple[Environment, Trial]:
    """Returns the user's environment and its failure, or its last trial if it never failed.

    Unpinned requirements can mean the origin or today's versions. If the origin trains, the user may have today's.
    """
    question = trials.question
    to_try = [(question.origin, Why.REPRODUCE)]
    if question.today:
        to_try.append((question.today, Why.TODAY))
    for environment, why in to_try:
        trials.run_new([Candidate(environment)], why)
        own = trials.evidence.failure_of(environment) or trials.evidence.trials_of(environment)[0]
        if why is Why.TODAY and own.outcome in (Outcome.UNBUILDABLE, Outcome.SKIPPED):
            to_try.pop()
        elif not own.passed or own.script_fault:
            return environment, own

    for environment, why in to_try:
        last = _repeated(trials, environment, why, runs=QUICK_RUNS + 1 - len(to_try))
        if last.passed and last.shortened and question.may_train_longer:
            last = trials.run_once(Candidate(environment), why, Purpose.LONGER)
        if not last.passed:
            return environment, last
    return question.origin, last


def _repeated(trials: Trials, environment: Environment, why: Why, *, runs: int) -> Trial:
    """Repeats an environment that passed, and returns its first failure or else its last pass.

    Unless the user asked for repeats, they stop at the end of the budget and do not exceed it.
    """
    done = trials.evidence.trials_of(environment)
    last = done[-1]
    if trials.question.repeat:
        missing = trials.question.repeat - len(done)
    elif last.seconds < QUICK_SECONDS and not last.shortened:
        missing = min(runs - len(done), trials.lab.budget.trials_left)
    else:
        missing = 0
    for _ in range(missing):
        last = trials.run([Candidate(environment)], why)[0]
        if not last.passed:
            break
    return last


def experiments(trials: Trials, origin: Environment, failure: Trial) -> list[reasons.Finding]:
    """Runs the script on the CPU and, if that passes, envbuild's small models on the GPU. Without a GPU, runs none."""
    if not trials.question.on_gpu:
        return []
    if failure.outcome in (*_NOT_WORTH_A_CPU_RUN, Outcome.NO_GPU):
        return []
    trials.reach_past(failure)
    on_cpu = trials.run_once(Candidate(origin), Why.EXPERIMENT, Purpose.ON_CPU)
    if not on_cpu.passed:
        return [reasons.OnCpu(on_cpu.outcome)]
    small_models = trials.run_once(Candidate(origin), Why.EXPERIMENT, Purpose.BENCHMARK)
    return [reasons.OnCpu(on_cpu.outcome), reasons.SmallModelsOnGpu(small_models.outcome)]
