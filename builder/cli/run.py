"""`envbuild run`: prints the outcome of one trial, and its likely causes."""

from builder.cli.given import Given, environment_options, project_options, results_folder, runtime_options, trial_limits
from builder.cli.output import say, say_causes, say_json
from builder.cli.terminal import on_terminal
from builder.commands.run import Ran, RunRequest, run
from builder.model.trial import Outcome
from builder.report.json_objects import Json, cause_json, environment_json, trial_json
from builder.report.trials import summary
from builder.system import host


def run_command(given: Given) -> int:
    request = RunRequest(
        project=project_options(given),
        environment=environment_options(given),
        runtime=runtime_options(given),
        limits=trial_limits(given),
        results=results_folder(given),
    )
    with on_terminal(yes=given["yes"], echo=True):
        ran = run(request)
    if given["as_json"]:
        say_json(_as_json(ran))
    else:
        _say(ran)
    return 0 if ran.trial.passed else 1


def _as_json(ran: Ran) -> Json:
    return {
        **trial_json(ran.trial),
        "environment": environment_json(ran.lock.full_environment),
        "causes": [cause_json(cause) for cause in ran.trial.causes],
        "device": ran.trial.device,
        "stacks": ran.trial.stacks,
    }


def _say(ran: Ran) -> None:
    trial = ran.trial
    if trial.stacks and trial.outcome is not Outcome.EXCEPTION:  # An exception has printed its own traceback.
        say(f"\n{trial.stacks}")
    say(f"\n{trial.outcome}: {summary(trial)}", bold=True)
    for finding in trial.findings:
        say(finding.summary)
    say_causes(trial.causes)
    if ran.folder.exists():
        say(f"\nIts output and the files that it wrote are in {host.shown(ran.folder)}.")
