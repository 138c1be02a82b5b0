"""Compiling installed modules ahead of their use, so that no run has to write bytecode into the store."""

from pathlib import Path

from builder.model.errors import DISK_HINT, Fault
from builder.system import resources, subprocesses

_SEEN_AS = "/opt/python"
"""Python takes a module's path from where it finds the module. So a venv can share its bytecode with the images."""


def compile_modules(folder: Path, python: Path, cache: Path | None = None) -> None:
    """Compiles the modules of a prefix or a venv. With a cache, each is compiled once and then linked from there."""
    if not (folder / "lib").is_dir():
        return
    command: list[str | Path] = [python, "-I", "-S", "-B", resources.BYTECODE_COMPILER, folder, _SEEN_AS]
    done = subprocesses.run([*command, cache] if cache else command)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise Fault(f"Cannot compile the installed modules: {last_line}", DISK_HINT)
