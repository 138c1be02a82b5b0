"""Commands for each shell. tests/windows/ pastes them into the real ones."""

import pytest

from builder.report.shells import Cmd, PowerShell, Shell

STOPPED = "$PSNativeCommandArgumentPassing = 'Legacy'; run --% "


@pytest.mark.parametrize(
    ("word", "for_both"),
    [
        (r".envbuild\envbuild.lock", r".envbuild\envbuild.lock"),
        ("--rate=0.1", "--rate=0.1"),
        ("modèle.py", "modèle.py"),
        (r"C:\My data\x", r'"C:\My data\x"'),
        ("a&b", '"a&b"'),
        ("1,2", '"1,2"'),
        ("-x.y", '"-x.y"'),
        ("@file", '"@file"'),
        ("it's", '"it\'s"'),
    ],
)
def test_one_line_serves_both_shells_of_windows_where_it_can(word, for_both):
    assert Cmd().command(["run", word]) == PowerShell().command(["run", word]) == f"run {for_both}"


@pytest.mark.parametrize(
    ("word", "in_sh", "in_cmd", "in_powershell"),
    [
        ("$(x)'", "'$(x)'\"'\"''", '"$(x)\'"', "run '$(x)'''"),
        ("%PATH%", "%PATH%", '^"^%PATH^%^"', 'run "%PATH%"'),
        ('a"&b', "'a\"&b'", r'^"a\^"^&b^"', STOPPED + r'"a\"&b"'),
        ("", "''", '""', STOPPED + '""'),
        ("my data\\", "'my data\\'", r'"my data\\"', STOPPED + r'"my data\\"'),
        ('"|x', "'\"|x'", r'^"\^"^|x^"', "run '\"|x'"),
    ],
)
def test_a_word_that_a_shell_would_act_on_stays_text(word, in_sh, in_cmd, in_powershell):
    lines = [shell.command(["run", word]) for shell in (Shell(), Cmd(), PowerShell())]
    assert lines == [f"run {in_sh}", f"run {in_cmd}", in_powershell]
