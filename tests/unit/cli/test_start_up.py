"""A command does not wait for the import of what it seldom needs."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        *((command, "requests") for command in ("cache", "execute", "run")),
        ("explain", "builder.store.installer"),
    ],
)
def test_a_command_starts_without_a_slow_import(command, unneeded):
    script = f"import sys, builder.cli.{command}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert f"builder.cli.{command}" in imported and unneeded not in imported
