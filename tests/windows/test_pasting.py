"""The commands that envbuild prints, in the real shells."""

import json

import pytest

from builder.report.shells import Cmd, PowerShell
from tests.support import write
from tests.windows.shells import PASTERS

SHOWS = """
    import json, os, sys
    json.dump({"arguments": sys.argv[1:], "setting": os.environ.get("SETTING")}, open("seen.json", "w"))
"""
COMMON = ["--", "--name=", "a b", "*.txt", "~/x", "a,b", "-x.y", "1.10", "@file", "a&b|c>d", "(x);{y}#", "it's", "é^"]
WORDS = {
    "common": [*COMMON, r"C:\My data\x.csv", "out\\"],
    "variables": ["$HOME", "$(exit 3)", "`n", "%PATH%", "model_%d.h5", "it\u2019s $1 \u201cquoted\u201d"],
    "quotes": ["", '{"rate": "a & b"}', 'ends with \\"', "C:\\My data\\", "$HOME", *COMMON[:4]],
}


@pytest.fixture(params=PASTERS)
def pasted(request, wine, folder):
    """Gives the shell's spelling, and a function that pastes a line and returns what the script saw."""
    write(folder, {"shows.py": SHOWS, "a.txt": ""})

    def paste(line):
        assert PASTERS[request.param](wine, line, cwd=folder) == 0, line
        return json.loads((folder / "seen.json").read_text())

    return Cmd() if request.param == "cmd" else PowerShell(), paste


@pytest.mark.parametrize("kind", WORDS)
def test_every_word_arrives_as_it_is(pasted, kind):
    shell, paste = pasted
    assert paste(shell.command(["python", "shows.py", *WORDS[kind]]))["arguments"] == WORDS[kind]


def test_a_line_of_several_commands_with_a_setting_and_a_comment(pasted):
    shell, paste = pasted
    commands = ["python --version", shell.setting("SETTING", "--a=1 --b"), "python shows.py"]
    seen = paste(shell.with_comment(shell.in_sequence(commands), "with jit_compile=False in compile()"))
    assert (seen["setting"], seen["arguments"]) == ("--a=1 --b", [])
