"""`envbuild verify` and `envbuild doctor`: both print a list of checks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from builder.cli.given import Given, environment_options, project_options, results_folder_to_read, runtime_options
from builder.cli.output import say, say_json, say_table
from builder.cli.terminal import on_terminal
from builder.commands.verify import VerifyRequest, verify
from builder.model.diagnosis import Check, Status
from builder.report.json_objects import Json, check_json, environment_json


def verify_command(given: Given) -> int:
    request = VerifyRequest(
        project=project_options(given),
        environment=environment_options(given),
        runtime=runtime_options(given),
        results=results_folder_to_read(given),
    )
    with on_terminal(yes=given["yes"]):
        verified = verify(request)
    subject = {"environment": environment_json(verified.lock.full_environment)}
    return _report(verified.checks, subject, as_json=given["as_json"])


def doctor_command(given: Given) -> int:
    from builder.commands.doctor import doctor  # It needs the Docker SDK, which is slow to import.

    with on_terminal():
        examined = doctor(given["base_image"])
    return _report(examined.checks, {"machine": asdict(examined.machine)}, as_json=given["as_json"])


def _report(checks: Sequence[Check], subject: Json, *, as_json: bool) -> int:
    """Prints the checks, and returns the exit code. `subject` describes what was checked, for the JSON."""
    ok = all(check.status is not Status.FAIL for check in checks)
    if as_json:
        say_json({"ok": ok, "checks": [check_json(check) for check in checks], **subject})
    else:
        _say(checks)
    return 0 if ok else 1


def _say(checks: Sequence[Check]) -> None:
    say_table([(check.status.value, check.name, check.detail) for check in checks], header=False)
    fixes = [f"{check.name}: {check.fix}" for check in checks if check.fix]
    for fix in dict.fromkeys(fixes):
        say(f"\n{fix}")
    counts = Counter(check.status for check in checks)
    totals = [f"{counts[Status.PASS]} passed", f"{counts[Status.FAIL]} failed"]
    if counts[Status.WARN]:
        totals.append(f"{counts[Status.WARN]} with a warning")
    totals.append(f"{counts[Status.SKIP]} could not be checked")
    say(f"\n{', '.join(totals)}.", bold=True)
