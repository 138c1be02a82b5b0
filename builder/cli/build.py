"""`envbuild render` and `envbuild build`"""

from builder.cli.given import Given, environment_options, project_options, results_folder
from builder.cli.output import say, say_json
from builder.cli.terminal import Terminal
from builder.commands.build import BuildRequest, build, render
from builder.report.json_objects import environment_json
from builder.system import host


def render_command(given: Given) -> int:
    request = _request(given)
    rendered = render(request, Terminal(yes=given["yes"]))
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
    built = build(_request(given), Terminal(yes=given["yes"]), tag=given["tag"])
    if given["as_json"]:
        say_json({"image": built.image, "environment": environment_json(built.lock.full_environment)})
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
