"""`envbuild bench`"""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from builder.cli.options import Options
from builder.cli.output import say, say_json, say_table
from builder.cli.session import Session
from builder.cli.start import starting_point
from builder.files import human_size
from builder.project.program import built_in
from builder.trial.model import Trial
from builder.trial.runner import run_trial

MODELS = ("dense", "convolutional", "recurrent")
STEPS = 100


def bench(options: Options, versions: Sequence[str]) -> int:
    sessions = [Session(replace(options, tf=version)) for version in versions or [None]]  # type: ignore[list-item]
    starts = [starting_point(session, to_run=True) for session in sessions]
    results = []
    for session, start in zip(sessions, starts, strict=True):
        programs = {name: built_in("benchmark.py", str(options.max_steps or STEPS), name) for name in MODELS}
        if session.program:
            programs = {options.module or options.words[0]: session.runnable_program()}
        runtime = session.runtime(start.lock, gpu=bool(start.gpu))
        # The first import compiles bytecode, which would count against whichever version is new here.
        run_trial(runtime, start.lock, built_in("benchmark.py", "1"), session.limits, session.terminal, gpu=False)
        for name, program in programs.items():
            for gpu in (True, False) if start.gpu else (False,):
                with session.terminal.working(f"Measuring {name} on {start.lock.environment}"):
                    trial = run_trial(runtime, start.lock, program, session.limits, session.terminal, gpu=gpu)
                results.append({"environment": start.lock.environment_json(), "model": name, **_figures(trial)})
    if options.as_json:
        say_json({"results": results})
    else:
        header = ["tensorflow", "model", "device", "import", "first step", "steps/s", "middle half", "peak memory"]
        say_table([header, *map(_row, results)])
        for result in results:
            if result["outcome"] != "pass":
                say(f"{result['model']}: {result['outcome']}: {result['message']}")
    return 0 if all(result["outcome"] == "pass" for result in results) else 1


def _figures(trial: Trial) -> dict[str, Any]:
    quartiles = (
        statistics.quantiles(trial.steady_times, n=4, method="inclusive") if len(trial.steady_times) > 1 else None
    )
    return {
        "outcome": trial.outcome.value,
        "message": trial.message,
        "device": trial.device,
        "import_seconds": trial.import_seconds,
        "first_step_seconds": trial.first_step_seconds,
        "steps": trial.steps,
        "steps_per_second": 1 / trial.step_time if trial.step_time else None,
        "steps_per_second_quartiles": [1 / quartiles[2], 1 / quartiles[0]] if quartiles and quartiles[0] else None,
        "peak_memory_bytes": trial.peak_memory,
    }


def _row(result: dict[str, Any]) -> list[str]:
    def shown(name: str, form: str) -> str:
        return form.format(result[name]) if result[name] else "-"

    packages = result["environment"]["packages"]
    return [
        packages.get("tensorflow") or packages["tensorflow-cpu"],
        result["model"],
        shown("device", "{}"),
        shown("import_seconds", "{:.1f} s"),
        shown("first_step_seconds", "{:.1f} s"),
        shown("steps_per_second", "{:.1f}"),
        shown("steps_per_second_quartiles", "{0[0]:.1f} to {0[1]:.1f}"),
        human_size(result["peak_memory_bytes"]),
    ]
