"""Cold searches with envbuild, beside an expert's by hand, and what a GPU target and a stall add to them."""

import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.expert import search_by_hand
from benchmarks.failures import LEARNING_RATE, MENDED, NEVER_MENDED, SHARED_OPTIMIZER, Case, cold_bisect
from benchmarks.measuring import Cost, heading, row
from benchmarks.servers import MEGABITS, slow_line
from builder.model.wording import human_size

ON_THE_CPU = ("--gpu", "none")


def on_local(folder: Path) -> None:
    _compare("local, with a nearby mirror", "local", folder)


def on_a_slow_line(folder: Path) -> None:
    with slow_line():
        _compare(f"local, at {MEGABITS} Mbit/s", "local", folder)


def on_docker(folder: Path) -> None:
    driver = subprocess.check_output(["docker", "info", "--format={{.Driver}}"], text=True).strip()
    _compare(f"Docker on {driver}, with the image", "docker", folder)


def gpu_stacks(folder: Path) -> None:
    heading("for a T4", "trials", "releases tried", "CUDA stacks", "their bytes", "answer")
    for case in _chosen([SHARED_OPTIMIZER, LEARNING_RATE]):
        record = folder / case.name
        program = [sys.executable, "-m", "benchmarks.pretended_gpu", str(record)]
        with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent.parent)):
            answer, cost = cold_bisect(case, "--runtime", "local", program=program)
        sizes = dict(map(str.split, record.read_text().splitlines()))
        releases = {trial["environment"]["packages"]["tensorflow"] for trial in answer["trials"]}
        size = human_size(sum(map(int, sizes.values())))
        row(case.name, cost.trials, len(releases), len(sizes), size, _in_words(answer))


def stalls(_: Path) -> None:
    heading("no version mends", "trials", "the first trial", "the whole search", "three times the first, and 60 s")
    for case in _chosen(NEVER_MENDED):
        answer, cost = cold_bisect(case, *ON_THE_CPU, "--runtime", "local")
        first = answer["trials"][0]["seconds"]
        times = (f"{seconds:.0f} s" for seconds in (first, cost.seconds, 3 * first + 60))
        row(f"{case.name}: {_in_words(answer)}", cost.trials, *times)


def _compare(title: str, runtime: str, folder: Path) -> None:
    heading(title, "envbuild", "by hand", "times as fast", "envbuild's answer", "the answer by hand")
    ratios = {}
    for case in _chosen(MENDED):
        answer, ours = cold_bisect(case, *ON_THE_CPU, "--runtime", runtime)
        boundary, theirs = search_by_hand(case, runtime, folder)
        ratios[case.name] = ratio = theirs.seconds / ours.seconds
        name = f"{case.name}{'*' * case.is_held_out}: {case.kind}"
        row(name, _cost_in_words(ours), _cost_in_words(theirs), f"{ratio:.1f}", _in_words(answer), boundary)
    held_out = [ratios[case.name] for case in _chosen(MENDED) if case.is_held_out]
    for name, values in {"the median": list(ratios.values()), "the median of those held out (*)": held_out}.items():
        if values:
            row(name, "", "", f"{statistics.median(values):.1f}", "", "")


def _chosen(cases: Sequence[Case]) -> list[Case]:
    names = os.environ.get("CASES", "").split()
    return [case for case in cases if case.name in names or not names]


def _cost_in_words(cost: Cost) -> str:
    return f"{cost.seconds:.0f} s, {cost.trials} runs, {human_size(cost.downloaded)}, {cost.busy_share:.0%} busy"


def _in_words(answer: dict[str, Any]) -> str:
    culprits = ["{package} {good} to {bad}".format(**culprit) for culprit in answer["culprits"]]
    return "; ".join(culprits) or str(answer["verdict"])
