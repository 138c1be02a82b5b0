"""`envbuild render` and `envbuild build`: print what was written or built."""

from builder.cli.given import Given, environment_options, project_options, results_folder
from builder.cli.output import say, say_json
from builder.cli.terminal import on_terminal
from builder.commands.build import BuildRequest, build, build_archive, render
from builder.report.json_objects import environment_json
from builder.system import host


def render_command(given: Given) -> int:
    request = _request(given)
    with on_terminal(yes=given["yes"]):
        rendered = render(request)
    lock = rendered.lock
    if given["as_json"]:
        files = sorted(host.shown(path) for path in rendered.files)
        say_json({"environment": environment_json(lock.full_environment), "files": files})
    else:
        target = lock.target.name if lock.target else "the CPU"
        say(f"{lock.environment}, for {target}.", bold=True)
        say(f"Build it with `envbuild build` or `docker build {host.shown(request.results.path)}`.")
    return 0


def build_command(given: Given) -> int:
    output = given["output"]
    request = _request(given)
    with on_terminal(yes=given["yes"]):
        built = build_archive(request, output, tag=given["tag"]) if output else build(request, tag=given["tag"])
    environment = built.lock.full_environment
    if given["as_json"]:
        say_json({"image": built.image, "digest": built.digest, "environment": environment_json(environment)})
    elif output:
        say(f"Wrote {built.image} to {host.shown(output)}: {built.lock.environment}.", bold=True)
        say(f"Its digest is {built.digest}.")
    else:
        say(f"Built {built.image}: {built.lock.environment}.", bold=True)
    return 0


def _request(given: Given) -> BuildRequest:
    return BuildRequest(
        project=project_options(given),
        environment=environment_options(given),
        results=results_folder(given),
        save=given["save"],
        with_code=given["with_code"],
    )
