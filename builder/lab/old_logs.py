"""Opening the trial logs of earlier releases of envbuild, which had other names and recorded less."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from builder.lab.candidates import Candidates
from builder.lab.finished_trial import output_in
from builder.lab.trial_log import LOG_FILE, TrialLog, line_for
from builder.model.diagnosis import Cause
from builder.model.environment import Environment
from builder.model.errors import InputError
from builder.model.fingerprint import fingerprint
from builder.model.formats.trial_log import header_line
from builder.model.trial import LoggedTrial, Purpose, Trial
from builder.project.layout import Layout
from builder.project.notebook import code_cells
from builder.project.program import Program
from builder.search.lab import Request, Why
from builder.search.question import GPU_TOO_NEW
from builder.system import host
from builder.system.files import read_bytes, write_atomically
from builder.trial.outcome import no_training

_NOTEBOOK_PREAMBLE = "display = print; get_ipython = __import__('unittest.mock').mock.MagicMock"
_LINE_WITHOUT_EFFECT = re.compile(
    r"(\s*)(%(matplotlib|load_ext|reload_ext|autoreload|config|tensorboard|tensorflow_version)\b.*|[%!]pip3? [^|&;]*)"
)
"""The first release ran no magics and no shell lines. The lines that match here make no difference to a trial."""
_ERRORS_OF_THE_FIRST_RELEASE = ("ModuleNotFoundError", "PackageNotFoundError", "SyntaxError")
"""Errors that the first release may itself have caused.

It made less of a project importable, and broke a notebook's `from __future__` imports.
"""
_NOT_BUILT_FOR_THE_CARD = "not built with CUDA kernel binaries"
"""Every run on a new card prints this warning, and older releases gave it as the cause of any failure there."""


def first_release_identity(program: Program, layout: Layout, metadata: Path) -> str:
    """Returns the identity by which the first release named the program's log.

    It differs from today's for a notebook, and for a script that imports the project's code from another folder. If
    that release read fewer files, or ran the notebook's commands in another way, the result matches no log, and the
    search rightly starts afresh. `metadata` is the store's folder in which it kept notebooks as Python.
    """
    sources = [read_bytes(file) for file in program.code.files]
    import_path = []
    for package in layout.listed_packages:
        src = package.folder / "src"
        import_path.append(src if src.is_dir() else package.folder)

    if program.notebook and program.script:
        text = _notebook_as_python(program.script)
        sources[0] = text.encode(errors="backslashreplace")
        script = metadata / "notebooks" / fingerprint(text) / "notebook.py"
        _runner, _script, *arguments = program.arguments
        import_path.insert(0, program.script.parent)
        program = replace(program, arguments=(host.inside(script), *arguments))

    variables = dict(program.variables)
    if import_path:
        variables["PYTHONPATH"] = ":".join(host.inside(folder) for folder in import_path)
    return program.identity_with(variables, sources)


def _notebook_as_python(path: Path) -> str:
    """Returns the script that the first release made of a notebook."""
    lines = [_NOTEBOOK_PREAMBLE]
    for source in code_cells(path).values():
        for line in source.replace("\r\n", "\n").split("\n"):
            without_effect = _LINE_WITHOUT_EFFECT.fullmatch(line)
            lines.append(f"{without_effect[1]}pass" if without_effect else line)
    return "".join(f"{line}\n" for line in lines)


def carry_over(old_folder: Path, new_folder: Path) -> None:
    """Copies the first release's log with its trials' output, unless the search has a log under its new name."""
    if (new_folder / LOG_FILE).exists() or not (old_folder / LOG_FILE).exists():
        return
    old = TrialLog(old_folder, installed=())
    lines = [header_line(old.installed)]
    for logged in old.trials.values():
        if logged.trial.error in _ERRORS_OF_THE_FIRST_RELEASE:
            continue
        lines.append(line_for(logged))
        if (old_folder / logged.key).is_dir():
            shutil.copytree(old_folder / logged.key, new_folder / logged.key, dirs_exist_ok=True)
    # The log itself comes last, so that a copy which is cut short is made again.
    write_atomically(new_folder / LOG_FILE, "".join(lines))


def first_release_requests(log: TrialLog, candidates: Candidates) -> dict[str, Request]:
    """Returns a request for each trial that the first release logged, by its key, where that can be locked again."""
    requests = {}
    for key, logged in log.trials.items():
        if not logged.basis and (environment := _locked_again(logged.environment, candidates)):
            requests[key] = Request(environment, logged.purpose, why=Why.INHERITED)
    return requests


def _locked_again(logged: Environment, candidates: Candidates) -> Environment | None:
    """Finds the candidate that has these versions, which is all that the first release kept of an environment."""

    def versions_of(environment: Environment) -> Environment:
        return replace(candidates.lock(environment).full_environment, revisions={})

    for lock in candidates.locks():
        if versions_of(lock.environment) == logged:
            return lock.environment
    changes = versions_of(candidates.origin).changes_to(logged)
    # NVIDIA's wheels follow from the versions of CUDA and cuDNN.
    changes = {axis: version for axis, version in changes.items() if not axis.startswith("nvidia-")}
    try:
        environment = candidates.change(candidates.origin, changes, force=True) if changes else candidates.origin
    except InputError:
        return None
    if not environment:
        return None
    environment = candidates.add(replace(candidates.lock(environment), variables=logged.variables))
    return environment if versions_of(environment) == logged else None


def as_judged_today(logged: LoggedTrial, program: Program, folder: Path) -> Trial:
    """Corrects what older releases misjudged. `folder` holds the trial's output."""
    trial = logged.trial
    must_train = program.code.training.present and logged.purpose is not Purpose.BENCHMARK
    if not logged.basis and must_train and trial.passed and not trial.steps:
        return no_training(output_in(folder))
    return replace(trial, causes=tuple(cause for cause in trial.causes if not _is_only_the_kernel_warning(cause)))


def _is_only_the_kernel_warning(cause: Cause) -> bool:
    return cause.id == GPU_TOO_NEW and len(cause.evidence) == 1 and _NOT_BUILT_FOR_THE_CARD in cause.evidence[0]
