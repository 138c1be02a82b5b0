"""The commands that an answer suggests: the real training, and a migration."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from builder.commands.bisect_request import BisectRequest
from builder.model.lock import LOCK_NAME
from builder.model.options import AUTO, DEFAULT_RESULTS, ProjectOptions, RuntimeOptions
from builder.project.program import Program
from builder.system import host
from builder.system.results_folder import ResultsFolder


def exec_command(
    project: ProjectOptions,
    runtime: RuntimeOptions,
    results: ResultsFolder,
    program: Program,
    more_mounts: Sequence[Path],
) -> list[str]:
    """Returns the words that run the program in the environment of the results folder."""
    words = ["envbuild", "exec", "--lock", host.shown(results.path / LOCK_NAME)]
    words.extend(_run_options(replace(project, mounts=(*project.mounts, *more_mounts)), runtime))
    return [*words, "--", *program.exec_words]


def migrate_command(request: BisectRequest) -> list[str]:
    """Returns the command that starts from this answer. The answer itself keeps the file that -r named."""
    project = request.project
    words = ["envbuild", "migrate"]
    arguments = list(project.words)
    if project.module:
        words.extend(["-m", project.module])
    else:
        words.append(arguments.pop(0))
    if project.check:
        words.extend(["--check", project.check])
    if not request.environment.gpu.is_automatic:
        words.extend(["--gpu", request.environment.gpu.card])
    words.extend(_run_options(project, request.runtime))
    results = request.results.in_place_of or request.results
    if results.path != Path(DEFAULT_RESULTS).absolute():
        words.extend(["--out", host.shown(results.path)])
    return [*words, "--", *arguments] if arguments else words


def _run_options(project: ProjectOptions, runtime: RuntimeOptions) -> list[str]:
    words = []
    if runtime.runtime != AUTO:
        words.extend(["--runtime", runtime.runtime])
    for variable in project.variables:
        words.extend(["--env", variable])
    for mount in project.mounts:
        words.extend(["--mount", str(mount)])
    return words
