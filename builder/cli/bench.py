"""`envbuild bench`: prints the measurements as a table or as JSON."""

import statistics

from builder.cli.given import Given, environment_options, project_options, runtime_options, trial_limits
from builder.cli.output import say, say_json, say_table
from builder.cli.terminal import on_terminal
from builder.commands.bench import BenchRequest, Measurement, bench
from builder.model.trial import Trial
from builder.model.wording import human_size
from builder.report.json_objects import Json, environment_json

_HEADER = ["tensorflow", "model", "device", "import", "first step", "steps/s", "middle half", "peak memory"]
_UNKNOWN = "-"


def bench_command(given: Given) -> int:
    request = BenchRequest(
        versions=given["versions"],
        project=project_options(given),
        environment=environment_options(given),
        runtime=runtime_options(given),
        limits=trial_limits(given),
    )
    with on_terminal(yes=given["yes"]):
        measurements = bench(request)
    failed = [measurement for measurement in measurements if not measurement.trial.passed]
    if given["as_json"]:
        say_json({"results": [_as_json(measurement) for measurement in measurements]})
    else:
        rows = [_row(measurement) for measurement in measurements]
        say_table([_HEADER, *rows])
        for measurement in failed:
            say(f"{measurement.model}: {measurement.trial.outcome}: {measurement.trial.message}")
    return 1 if failed else 0


def _as_json(measurement: Measurement) -> Json:
    trial = measurement.trial
    return {
        "environment": environment_json(measurement.lock.full_environment),
        "model": measurement.model,
        "outcome": trial.outcome.value,
        "message": trial.message,
        "device": trial.device,
        "import_seconds": trial.import_seconds,
        "first_step_seconds": trial.first_step_seconds,
        "steps": trial.steps,
        "steps_per_second": _speed(trial),
        "steps_per_second_quartiles": _speed_quartiles(trial),
        "peak_memory_bytes": trial.peak_memory,
    }


def _row(measurement: Measurement) -> list[str]:
    trial = measurement.trial
    speed = _speed(trial)
    quartiles = _speed_quartiles(trial)
    return [
        measurement.lock.environment.framework_version,
        measurement.model,
        trial.device or _UNKNOWN,
        _seconds(trial.import_seconds),
        _seconds(trial.first_step_seconds),
        f"{speed:.1f}" if speed else _UNKNOWN,
        f"{quartiles[0]:.1f} to {quartiles[1]:.1f}" if quartiles else _UNKNOWN,
        human_size(trial.peak_memory),
    ]


def _seconds(seconds: float | None) -> str:
    return f"{seconds:.1f} s" if seconds else _UNKNOWN


def _speed(trial: Trial) -> float | None:
    return 1 / trial.step_time if trial.step_time else None


def _speed_quartiles(trial: Trial) -> tuple[float, float] | None:
    """Returns the lowest and the highest speed of the middle half of the steps."""
    if len(trial.steady_times) < 2:
        return None
    fast_step, _, slow_step = statistics.quantiles(trial.steady_times, n=4, method="inclusive")
    if not fast_step:
        return None
    return 1 / slow_step, 1 / fast_step
