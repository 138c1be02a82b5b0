"""`envbuild exec`: runs the user's command, and returns its exit code."""

from builder.cli.given import Given, environment_options, project_options, results_folder_to_read, runtime_options
from builder.cli.terminal import on_terminal
from builder.commands.execute import ExecuteRequest, execute


def execute_command(given: Given) -> int:
    request = ExecuteRequest(
        words=given["words"],
        project=project_options(given),
        environment=environment_options(given),
        runtime=runtime_options(given),
        results=results_folder_to_read(given),
        extra_packages=given["extras"],
        ports=given["ports"],
    )
    with on_terminal(yes=given["yes"]):
        return execute(request)
