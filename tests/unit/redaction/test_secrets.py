"""Which values are secrets, and that nothing which is shown or stored holds one."""

import gzip
import json
import pickle
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.cli import _report
from builder.cli.output import say_json
from builder.cli.terminal import Terminal
from builder.model.errors import Fault
from builder.redaction.text import Secrets
from builder.redaction.variables import redacted, secrets_among, set_passed_variables
from builder.report.actions import actions
from builder.report.json_objects import trial_json
from builder.report.pages import render_reports
from builder.report.trials import summary
from builder.trial.kept_files import redact_kept_files
from tests.support import contents, write
from tests.unit.results import a_result
from tests.unit.simulation import raises


@pytest.mark.parametrize(
    "variable",
    [
        "TF_CPP_MIN_LOG_LEVEL=3",
        "KERAS_BACKEND=tensorflow",
        "LR=1e-3",
        "MAX_TOKENS=512",
        "USE_TOKEN=true",
        "SPLIT=train",
    ],
)
def test_a_plain_setting_is_no_secret(variable):
    name, value = variable.split("=")
    assert secrets_among({name: value}, {}).redacted(f"got {value}") == f"got {value}"


@pytest.mark.parametrize("variable", ["A=swordfish", "PIN=4711", "TF_VAR_password=abc", "DATA=/srv/client"])
def test_any_other_passed_value_is(variable):
    name, value = variable.split("=")
    assert secrets_among({name: value}, {}).redacted(f"got {value}") == "got [removed]"


@pytest.mark.parametrize(
    ("name", "value", "printed", "is_secret"),
    [
        ("PGPASSWORD", "swordfish", "swordfish", True),
        ("WANDB_API_KEY", "0123abcd", "0123abcd", True),
        ("OTHER", "ghp_abcdefghijklmnop", "ghp_abcdefghijklmnop", True),
        ("DATABASE_URL", "postgres://ana:sword%21fish@db.test/x", "sword!fish", True),
        ("FEED", "https://feed.test/x?private_token=abcd1234", "abcd1234", True),
        ("PWD", "/work/project", "/work/project", False),
        ("SSH_AUTH_SOCK", "/run/agent", "/run/agent", False),
        ("TOKENIZERS_PARALLELISM", "maybe", "maybe", False),
        ("REMOTE", "ssh://git@host.test/x", "git", False),
    ],
)
def test_an_inherited_value_is_a_secret_if_it_or_its_name_says_so(name, value, printed, is_secret):
    assert secrets_among({}, {name: value}).redacted(printed) == ("[removed]" if is_secret else printed)


def test_an_address_loses_its_login_and_its_token():
    text = "GET https://me:pw@a.test/x?page=2&X-Amz-Signature=abc123 or ?token=${TOKEN}"
    for clean in (Secrets({}).redacted(text), Secrets({}).hidden(text)):
        assert clean == "GET https://a.test/x?page=2&X-Amz-Signature=[removed] or ?token=${TOKEN}"


@given(secret=st.text("z79_ /[*'\"\\\n", max_size=10).map(lambda text: f"ΩΩΩΩ{text}ΩΩΩΩ"), cut=st.integers(4, 7))
def test_what_is_stored_is_restored_exactly_however_it_was_quoted_or_cut(secret, cut):
    secrets = Secrets({"KEY": secret})
    text = f"…{secret[-cut:]} {'x' * 100} {secret} {secret!r} {json.dumps(secret)} {secret[:cut]}"
    stored = secrets.hidden(text)
    assert "Ω" not in stored and secrets.hidden(stored) == stored
    assert secrets.restored(stored) == text


def test_a_secret_that_is_cut_or_changed_on_its_way_to_the_user_is_removed():
    set_passed_variables({"KEY": "hunter22-and-much-more"})
    trial = replace(raises(), message=f"hunter22-and-much-more {'x' * 200} hunter22-and")
    assert "hunter" not in summary(trial) + repr(trial_json(trial))


def test_json_loses_secrets_in_what_it_quotes_and_keeps_what_programs_use(capsys):
    set_passed_variables({"A": "docker"})
    say_json({"runtime": "docker", "remaining": [{"evidence": ["login('docker')"]}]})
    printed = json.loads(capsys.readouterr().out)
    assert (printed["runtime"], printed["remaining"]) == ("docker", [{"evidence": ["login('[removed]')"]}])


def test_an_error_and_a_scripts_output_in_pieces_lose_their_secrets(capfd, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter22")
    terminal = Terminal(echo=True)
    for piece in (b"key hun", b"ter22\nlast hunter22"):
        terminal.output(piece)
    terminal.end_output()
    _report(Fault(": hunter22"))
    assert capfd.readouterr().err.splitlines() == ["key [removed]", "last [removed]Error: : [removed]"]


def test_kept_files_lose_secrets_in_text_data_names_and_archives(tmp_path):
    harmless = gzip.compress(b"weights")
    files = {
        "hunter22/run.json": b'{"key": "hunter22"}',
        "settings.pkl": pickle.dumps(["hunter22", 7]),
        "with.gz": gzip.compress(b"hunter22" * 9),
        "without.gz": harmless,
    }
    redact_kept_files(write(tmp_path, files), Secrets({"KEY": "hunter22"}))
    kept = contents(tmp_path)
    assert pickle.loads(kept.pop("settings.pkl")) == ["********", 7]
    assert kept == {"[removed]/run.json": b'{"key": "[removed]"}', "without.gz": harmless}


def command_in_report(words, folder):
    page = render_reports(replace(a_result(folder), command=words))["report.md"]
    return page.partition("### Trials")[2].split("```")[1].removeprefix("text").strip()


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["--check", "true --api-key abc", "--full"], ["--check", "true --api-key [removed]", "--full"]),
        (["--check", "x --token 'a b' && y"], ["--check", "x --token '[removed]' && y"]),
        (["--check", "sh -c 'x --token a'"], ["--check", "sh -c 'x --token [removed]'"]),
        (["--", "--password", "a b", "--key=c d", "-v"], ["--", "--password", "[removed]", "--key=[removed]", "-v"]),
        (["-e", "A=x y", "-eB=x y"], ["-e", "A=[removed]", "-eB=[removed]"]),
        (["--env", "A=x y", "--env", "EPOCHS=3"], ["--env", "A=[removed]", "--env", "EPOCHS=3"]),
        (["--data=/home/bob/x y"], ["--data=[home]/x y"]),
    ],
)
def test_a_command_in_a_report_keeps_its_words_apart(words, shown, tmp_path):
    assert shlex.split(command_in_report(["envbuild", *words], tmp_path)) == ["envbuild", *shown]


@pytest.mark.only_on("linux")
def test_a_path_in_the_home_folder_is_hidden_and_still_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ana")
    line = command_in_report(["echo", f"{Path.home()}/my data"], tmp_path)
    assert "ana" not in line
    assert subprocess.check_output(["sh", "-c", line], text=True) == "/home/ana/my data\n"


def test_the_terminals_commands_keep_all_but_passwords_and_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "exported")
    set_passed_variables({"DATA": "shards", "HF_TOKEN": "exported", "API_KEY": "typed"})
    words = shlex.split("envbuild exec --env DATA=shards --env HF_TOKEN=exported --env API_KEY=typed")
    line = dict(actions(replace(a_result(tmp_path), exec_command=words)))["Train now"]
    assert redacted(line) == "envbuild exec --env DATA=shards --env HF_TOKEN --env 'API_KEY=[removed]'"
