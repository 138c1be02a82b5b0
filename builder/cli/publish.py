"""`envbuild publish`: prints the status and the digest of each image."""

from dataclasses import replace

from builder.cli.given import Given, environment_options, project_options, results_folder, trial_limits
from builder.cli.output import say_json, say_table
from builder.cli.terminal import on_terminal
from builder.commands.publish import Publication, PublishRequest, publish
from builder.model.errors import InputError
from builder.model.options import ProjectOptions
from builder.report.json_objects import Json, environment_json
from builder.system import host


def publish_command(given: Given) -> int:
    repository = given["repository"]
    request = PublishRequest(
        repository=repository,
        project=_with_script(project_options(given), given["script"]),
        environment=environment_options(given),
        results=results_folder(given),
        matrix=given["matrix"],
        tag=given["tag"],
        dry_run=given["dry_run"],
        with_code=given["with_code"],
        script_limits=trial_limits(given) if given["script"] else None,
    )
    with on_terminal(yes=given["yes"]):
        publications = publish(request)
    if given["as_json"]:
        say_json({"images": [_as_json(publication, repository) for publication in publications]})
    else:
        rows = [_row(publication, repository) for publication in publications]
        say_table([("image", "for", "status", "digest"), *rows])
    exit_codes = [publication.error.exit_code for publication in publications if publication.error]
    return max(exit_codes, default=0)


def _with_script(options: ProjectOptions, script: str | None) -> ProjectOptions:
    """Returns the options with --script as the program, and the words on the command line as its arguments."""
    if not script:
        return options
    if options.module:
        raise InputError("--script and -m each name what to run.", "Give one of them.")
    if options.words and options.words[0] == script:
        return options
    return replace(options, words=(script, *options.words))


def _as_json(publication: Publication, repository: str) -> Json:
    lock = publication.lock
    error = publication.error
    return {
        "tags": [] if error else [f"{repository}:{tag}" for tag in publication.tags],
        "digest": publication.digest,
        "status": publication.status.value,
        "environment": environment_json(lock.full_environment) if lock else None,
        "sbom": host.shown(publication.sbom) if publication.sbom else None,
        "error": error.message if error else None,
    }


def _row(publication: Publication, repository: str) -> tuple[str, ...]:
    lock = publication.lock
    status = publication.status.value
    if not lock:
        options = publication.options
        return f"TensorFlow {options.pins.release}", options.gpu.card, status, ""
    target = lock.target.name if lock.target else "the CPU"
    return f"{repository}:{publication.tags[0]}", target, status, publication.digest or ""
