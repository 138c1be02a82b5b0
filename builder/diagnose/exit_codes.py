"""What an exit code means."""

from builder.diagnose.table import causes_table

_SHELL_OFFSET = 128
"""A shell reports a signal as its number plus this, and Python as its number negated."""


def exit_meaning(code: str) -> str | None:
    """Explains a Windows status in decimal or hex, a signal, or one of Docker's own codes."""
    table = causes_table()
    number = int(code, 16) if code.startswith("0x") else int(code)
    status = f"{number % 2**32:08X}"
    if status in table.windows_status:
        return f"Exit code {code} is Windows status 0x{status}: {table.windows_status[status]}."
    signal = -number if number < 0 else number - _SHELL_OFFSET
    if signal in table.signals:
        return f"Exit code {code} is signal {signal}: {table.signals[signal]}."
    if code in table.docker_exits:
        return f"Exit code {code}: {table.docker_exits[code]}."
    return None
