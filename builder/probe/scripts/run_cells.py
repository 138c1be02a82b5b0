"""Runs a notebook's cells in order, as Jupyter would, in an environment that need not hold IPython.

The first argument is the notebook as Python: IPython's own transformer has turned its magics and shell lines into calls
of get_ipython(). plan.json beside it gives each line's cell, and what to run in place of each shell command.
"""

import __future__

import ast
import builtins
import inspect
import itertools
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import types
from typing import Any, Dict, List

# A notebook that was written for Colab must not change the system of the machine that it runs on here.
SKIPPED_PROGRAMS = ("sudo", "apt", "apt-get", "add-apt-repository", "dpkg", "conda", "mamba")
SHELL_ALIASES = ("pip", "uv", "conda", "ls", "mkdir", "rmdir", "cp", "mv", "rm", "cat")
VARIABLE = re.compile(r"\{\{|\}\}|\$\$|(?<!\$)\{([^{}\n]+)\}|\$([A-Za-z_]\w*)")
FUTURE_FLAGS = sum(getattr(__future__, name).compiler_flag for name in __future__.all_feature_names)


class Output(List[str]):
    """The lines that `names = !ls` gives."""

    @property
    def n(self) -> str:
        return "\n".join(self)

    @property
    def s(self) -> str:
        return " ".join(self)


class Shell:
    """What get_ipython() returns. A magic that only concerns the display does nothing."""

    def __init__(self, commands: Dict[str, str], user_ns: Dict[str, Any]) -> None:
        self.user_ns = user_ns
        self.captured = types.SimpleNamespace(stdout="", stderr="", outputs=[], show=lambda: None)
        """What %%capture gives. It is empty, since a run with no display needs its output."""
        self._commands = commands

    def __getattr__(self, name: str) -> Any:
        """The rest of IPython's interface, such as its configuration and its events, has no effect here."""
        from unittest import mock

        return mock.MagicMock()

    def system(self, command: str) -> None:
        self._shell(self._commands.get(command, command), self._callers_names())

    def getoutput(self, command: str) -> Output:
        command = self._commands.get(command, command)
        done = self._shell(command, self._callers_names(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return Output(done.stdout.decode(errors="replace").splitlines())

    def run_line_magic(self, name: str, line: str) -> Any:
        names = self._callers_names()
        if name in ("time", "timeit", "prun"):
            return evaluate(re.sub(r"^(-[nr] ?\d+ +|-[oq] +)*", "", line), names)
        if name in SHELL_ALIASES:
            command = name + " " + line
            self._shell(self._commands.get(command, command), names)
        elif name == "cd":
            change_folder(expanded(line, names))
        elif name == "pwd":
            return os.getcwd()
        elif name in ("env", "set_env"):
            return set_variable(expanded(line, names))
        elif name == "run":
            self._run_script(shlex.split(expanded(line, names)))
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        words = shlex.split(expanded(line, self.user_ns))
        if name in ("writefile", "file"):
            mode = "a" if words[0] in ("-a", "--append") else "w"
            with open(os.path.expanduser(words[-1]), mode, encoding="utf-8") as file:
                file.write(body)
        elif name in ("bash", "sh", "shell", "system", "sx") or (name == "script" and words[:1] in (["bash"], ["sh"])):
            run_in_bash(self._commands.get(body, body), check="--no-raise-error" not in words)

    def _run_script(self, words: List[str]) -> None:
        words = list(itertools.dropwhile(lambda word: word.startswith("-"), words))
        own_arguments, sys.argv = sys.argv, words
        sys.path.insert(0, os.path.dirname(os.path.abspath(words[0])))
        try:
            defined = runpy.run_path(words[0], dict(self.user_ns), "__main__")
        except SystemExit as ending:
            if ending.code:
                raise
            defined = {}
        finally:
            sys.argv = own_arguments
        self.user_ns.update({name: value for name, value in defined.items() if not name.startswith("__")})

    def _shell(self, command: str, names: Dict[str, Any], **options: Any) -> Any:
        return run_in_bash(expanded(command, names), **options)

    def _callers_names(self) -> Dict[str, Any]:
        caller = sys._getframe(2)
        if caller.f_locals is caller.f_globals:
            return caller.f_globals
        return {**caller.f_globals, **caller.f_locals}


def run_in_bash(command: str, **options: Any) -> Any:
    skipping = ['%s() { echo "envbuild skips: %s $*" >&2; }\n' % (name, name) for name in SKIPPED_PROGRAMS]
    sys.stdout.flush()
    return subprocess.run(["bash", "-c", "".join(skipping) + command], **options)


def expanded(text: str, names: Dict[str, Any]) -> str:
    """Fills in {expression} and $name from Python. What Python does not know is left for the shell."""

    def value(found: Any) -> str:
        expression = found.group(1) or found.group(2)
        if not expression:
            return str(found.group(0)[0])
        try:
            return str(eval(expression, dict(names)))
        except Exception:
            return str(found.group(0))

    return VARIABLE.sub(value, text)


def evaluate(source: str, names: Dict[str, Any]) -> Any:
    try:
        code = compile(source, "<magic>", "eval")
    except SyntaxError:
        code = compile(source, "<magic>", "exec")
    return eval(code, names)


def change_folder(line: str) -> None:
    """Jupyter reports a missing folder and goes on, which is how notebooks get past their `%cd /content`."""
    folder = re.sub(r"^-q +", "", line.strip()).strip("\"'").replace("\\ ", " ")
    try:
        os.chdir(os.path.expanduser(folder or "~"))
    except OSError as error:
        print(error)


def set_variable(line: str) -> Any:
    name, *value = re.split(r"\s*=\s*|\s+", line.strip(), maxsplit=1)
    if not value:
        return os.environ.get(name) if name else dict(os.environ)
    os.environ[name] = value[0]
    return None


def display(*values: Any, **options: Any) -> None:
    for value in values:
        print(value)


def run_cells(script: str, cells: List[int], names: Dict[str, Any]) -> None:
    """Compiles each cell alone and at its own lines of the script, where tracebacks and AutoGraph look for it."""
    with open(script, encoding="utf-8", newline="\n") as file:
        lines = file.readlines()
    flags = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)
    loop = None
    start = 0
    for _, members in itertools.groupby(cells):
        end = start + len(list(members))
        code = compile("\n" * start + "".join(lines[start:end]), script, "exec", flags, dont_inherit=True)
        flags |= code.co_flags & FUTURE_FLAGS & ~inspect.CO_NESTED
        result = eval(code, names)
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            loop = loop or asyncio.new_event_loop()
            asyncio.set_event_loop(loop)
            loop.run_until_complete(result)
        start = end


def main() -> None:
    script = sys.argv[1]
    with open(os.path.join(os.path.dirname(script), "plan.json"), encoding="utf-8") as file:
        plan = json.load(file)
    # The cells get a __main__ of their own, so that what they define can be pickled.
    module = types.ModuleType("__main__")
    sys.modules["_envbuild_notebook"] = sys.modules["__main__"]
    sys.modules["__main__"] = module
    shell = Shell(plan["commands"], vars(module))
    vars(builtins).update(display=display)
    vars(module).update(get_ipython=lambda: shell)
    sys.argv = sys.argv[1:]
    sys.path[0] = ""
    run_cells(script, plan["cells"], vars(module))


if __name__ == "__main__":
    main()
