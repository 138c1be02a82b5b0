"""What envbuild adds to a run, and how that grows."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.measuring import ENVBUILD, heading, median_seconds, row, seconds_between_trials, seconds_of
from builder.model.wording import human_size

EXAMPLE = Path(__file__).parent.parent / "examples" / "numpy2"
VERSIONS = ("--tf", "2.10.1", "--gpu", "none")
LOCAL = (*VERSIONS, "--runtime", "local")
ROUNDS = 5
# Sleeping steps take the same time in every run, so that a difference of a few microseconds shows.
TIMED_STEPS = """
import statistics, time, numpy as np, tensorflow as tf
marks = []
def step(batch, logs):
    marks.append(time.perf_counter())
    time.sleep(0.004)
model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
timing = tf.keras.callbacks.LambdaCallback(on_batch_end=step)
model.fit(np.ones((2000, 4)), np.ones(2000), batch_size=1, verbose=0, callbacks=[timing])
print("step", statistics.median(np.diff(marks)))
"""


def overheads(folder: Path) -> None:
    shutil.copytree(EXAMPLE, folder / "example", ignore=shutil.ignore_patterns(".envbuild"))
    shutil.copy(EXAMPLE / "train.py", folder)
    asking = [ENVBUILD, "exec", *LOCAL, "--", "python", "-c", "import sys; print(sys.executable)"]
    python = subprocess.run(asking, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()
    heading("what", "measured")
    _start_up(folder)
    _warm_trial(folder, python)
    _watching(folder, python)
    _much_output(folder)
    again = median_seconds(ENVBUILD, "bisect", "train.py", "--gpu", "none", *LOCAL[-2:], cwd=folder / "example")
    row("the same bisect again", f"{again:.2f} s")
    _growth(folder)


def _start_up(folder: Path) -> None:
    (folder / "small.log").write_text("Epoch 1/10\nProcess finished with exit code -1073740791 (0xC0000409)\n")
    row("an empty Python, for scale", f"{median_seconds(sys.executable, '-c', ''):.2f} s")
    for words in (["--help"], ["combos"], ["explain", "small.log"]):
        row(f"`{' '.join(words)}`", f"{median_seconds(ENVBUILD, *words, cwd=folder):.2f} s")


def _warm_trial(folder: Path, python: str) -> None:
    def run(runtime: str) -> float:
        return seconds_of(ENVBUILD, "run", "train.py", *VERSIONS, "--runtime", runtime, cwd=folder)

    def trial(runtime: str) -> float:
        return seconds_between_trials(ENVBUILD, "bisect", "train.py", *VERSIONS, "--runtime", runtime, cwd=folder)

    ways = {"bare": partial(seconds_of, python, "train.py", cwd=folder)}
    for runtime in ["local", "docker"] if "ENVBUILD_BASE_IMAGE" in os.environ else ["local"]:
        ways[f"a warm trial in a search on {runtime}"] = partial(trial, runtime)
        ways[f"a whole warm `run` on {runtime}"] = partial(run, runtime)
    rounds = [{name: way() for name, way in ways.items()} for _ in range(ROUNDS)]
    bare, *others = (statistics.median(times[name] for times in rounds) for name in ways)
    for name, seconds in zip(list(ways)[1:], others, strict=True):
        row(f"{name}, over bare `python` ({bare:.1f} s)", f"{seconds - bare:+.2f} s")


def _watching(folder: Path, python: str) -> None:
    """Both run at once, mostly asleep: from one run to the next, a virtual machine's speed varies by more than 2%."""

    def step_time(command: tuple[str, ...]) -> float:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        return float((done.stdout + done.stderr).partition("\nstep ")[2].split()[0])

    (folder / "steps.py").write_text(f"print(){TIMED_STEPS}")
    watching = (ENVBUILD, "run", "steps.py", *LOCAL, "--full", "--json")
    with ThreadPoolExecutor(2) as pool:
        pairs = [tuple(pool.map(step_time, [(python, "steps.py"), watching])) for _ in range(ROUNDS)]
    added = sorted(watched / bare - 1 for bare, watched in pairs)
    step = statistics.median(bare for bare, _ in pairs)
    spread = f"{statistics.median(added):+.1%} ({added[0]:+.1%} to {added[-1]:+.1%})"
    row(f"watching, on steps of {step * 1000:.1f} ms", spread)


def _much_output(folder: Path) -> None:
    (folder / "loud.py").write_text("for _ in range(1000): print(('x' * 99 + '\\n') * 10000, end='')")
    command = [ENVBUILD, "run", "loud.py", *LOCAL, "--json"]
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    outcome = json.load(process.stdout)["outcome"]
    row(f"the CLI's memory while a script prints 1 GB ({outcome})", human_size(peak))


def _growth(folder: Path) -> None:
    for files in (2000, 20_000):
        project = folder / f"files-{files}"
        (project / "data").mkdir(parents=True)
        (project / "empty.py").touch()
        for number in range(files):
            (project / "data" / str(number)).touch()
        seconds = median_seconds(ENVBUILD, "run", "empty.py", *LOCAL, cwd=project, runs=3)
        row(f"an empty script beside {files:,} files", f"{seconds:.2f} s")
    for megabytes in (20, 200):
        with (folder / "long.log").open("w") as log:
            log.writelines(f"{n:9}/Unknown - 12ms/step - loss: {1 / n:.12f}\n" for n in range(1, megabytes * 18_200))
        row(f"`explain` on {megabytes} MB", f"{seconds_of(ENVBUILD, 'explain', folder / 'long.log'):.1f} s")
