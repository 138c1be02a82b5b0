"""`envbuild run`"""

from dataclasses import asdict

from builder import host
from builder.cli.options import Options
from builder.cli.output import say, say_causes, say_json
from builder.cli.session import Session
from builder.cli.start import starting_point
from builder.report.answer import trial_json
from builder.runtime.store import remove_tree
from builder.trial.model import Outcome
from builder.trial.runner import run_trial


def run(options: Options) -> int:
    session = Session(options, echo=True)
    program, limits = session.runnable_program(), session.limits
    session.out.claim(())
    start = starting_point(session, to_run=True)
    runtime = session.runtime(start.lock, gpu=bool(start.gpu))
    session.terminal.note(f"Running on {start.lock.environment}.")
    folder = session.out.path / "envbuild-trials" / "last-run"
    remove_tree(folder)
    trial = run_trial(runtime, start.lock, program, limits, session.terminal, gpu=bool(start.gpu), folder=folder)
    if options.as_json:
        described = {"environment": start.lock.environment_json(), "causes": [asdict(cause) for cause in trial.causes]}
        say_json(trial_json(trial) | described | {"device": trial.device, "stacks": trial.stacks})
    else:
        if trial.stacks and trial.outcome is not Outcome.EXCEPTION:
            say(f"\n{trial.stacks}")
        say(f"\n{trial.outcome}: {trial.summary}", bold=True)
        say_causes(trial.causes)
        if folder.exists():
            say(f"\nIts output and the files that it wrote are in {host.shown(folder)}.")
    return 0 if trial.passed else 1
