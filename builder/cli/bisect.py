"""`envbuild bisect`"""

import sys
from functools import partial

from builder.cli.given import Given, environment_options, project_options, results_folder, runtime_options, trial_limits
from builder.cli.output import say, say_json, say_table
from builder.cli.terminal import Terminal, on_terminal
from builder.cli.trial_rows import show_trial
from builder.commands.bisect import BisectRequest, SearchOptions, apply_fix, bisect, propose_fix
from builder.context.environment_files import MAIN_FILES
from builder.lab.finished_trial import FinishedTrial
from builder.model.environment import Environment
from builder.model.lock import Lock
from builder.redaction.text import Redacted
from builder.report.actions import actions
from builder.report.bisect_result import BisectResult, bisect_json
from builder.report.json_objects import Json
from builder.report.trials import difference
from builder.report.verdicts import explanation, headline
from builder.requirements.fix import RequirementsFix
from builder.search.verdict import Kind
from builder.system import host
from builder.system.results_folder import REPORTS, ResultsFolder

EXIT_CODES = {Kind.PASSES: 0, Kind.FIXED: 0, Kind.SCRIPT: 1, Kind.HOST: 1, Kind.INCONCLUSIVE: 3}


def bisect_command(given: Given) -> int:
    request = _request(given)
    with on_terminal(yes=given["yes"]) as terminal:
        bisected = bisect(request, partial(_show_trial, terminal))
    result = bisected.result
    if not given["as_json"]:
        _say_result(result, request.results)
    change = None
    if result.recommended and not result.was_interrupted and (given["save"] or given["write_requirements"]):
        fix = propose_fix(bisected, result.recommended)
        change = _offer_fix(fix, result.recommended, request, terminal, given)
    if given["as_json"]:
        say_json({**bisect_json(result), "requirements_change": change})
    if result.was_interrupted:
        raise KeyboardInterrupt
    return EXIT_CODES[result.verdict.kind]


def _request(given: Given) -> BisectRequest:
    search = SearchOptions(
        good=given["good"],
        slower=given["slower"],
        repeat=given["repeat"],
        quick=given["quick"],
        max_trials=given["max_trials"],
        max_minutes=given["max_minutes"],
        jobs=given["jobs"],
        ray=given["ray"],
        prefetch=given["prefetch"],
        build=given["build"],
        fresh=given["fresh"],
    )
    return BisectRequest(
        project=project_options(given),
        environment=environment_options(given),
        runtime=runtime_options(given),
        limits=trial_limits(given),
        search=search,
        results=results_folder(given),
        save=given["save"],
        command_line=("envbuild", *sys.argv[1:]),
    )


def _show_trial(terminal: Terminal, origin: Environment, finished: FinishedTrial) -> None:
    show_trial(terminal, finished, difference(origin, finished))


def _say_result(result: BisectResult, results: ResultsFolder) -> None:
    say(f"\n{headline(result)}", bold=True)
    for line in explanation(result):
        say(line)
    say()
    names = [*MAIN_FILES, *REPORTS] if result.recommended else REPORTS
    written = host.shown(results.path) + "/{" + ",".join(names) + "}"
    say_table([*actions(result), ("Written", Redacted(written))], header=False, indent="  ")


def _offer_fix(fix: RequirementsFix, lock: Lock, request: BisectRequest, terminal: Terminal, given: Given) -> Json:
    """Shows the change to the requirements, writes it if the user agrees, and returns its description for the JSON."""
    show = terminal.note if given["as_json"] else say
    if fix.files:
        show(f"\nThe same fix in your requirements:\n\n{fix.diff}")
    for remark in fix.remarks:
        show(remark)

    names = [host.shown(file.path) for file in fix.files]
    listed = " and ".join(names)
    written = False
    if fix.files:
        if given["write_requirements"] or _agrees(terminal, f"Write this to {listed}? [y/N]"):
            apply_fix(fix, lock, request)
            written = True
            show(f"Written to {listed}.")
        else:
            show("Nothing was changed. To write it, run the same command with --write-requirements.")
    return {"files": names, "diff": fix.diff, "remarks": fix.remarks, "written": written}


def _agrees(terminal: Terminal, question: str) -> bool:
    reply = terminal.ask(question) or ""
    return reply.lower() in ("y", "yes")
