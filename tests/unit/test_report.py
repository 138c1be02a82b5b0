"""A bisect's result in words, and its two pages."""

import shlex
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.lab.real_lab import FinishedTrial
from builder.model.redaction import without_values
from builder.model.trial import Outcome, Purpose, Trial
from builder.report.actions import actions
from builder.report.bisect_result import BisectResult
from builder.report.pages import render_reports
from builder.report.verdicts import headline
from builder.search.verdict import Culprit, Kind, Verdict
from tests.conftest import program
from tests.support import write
from tests.unit.simulation import known_good, raises

HOSTILE = "</pre><script>document.body.id = 'ran'</script><img src=x> ``` \x1b[2J"
PRIVATE = (
    "/home/ana/data C:\\Users\\Ana Lima\\x hf_abcdefghijklmnop https://me:pw@index.test API_KEY=abc hunter2hunter2"
)
BAD, GOOD = known_good("2.10.1", numpy="2.0.0"), known_good("2.10.1", numpy="1.26.4")


@pytest.fixture
def result(tmp_path):
    write(tmp_path, {"output.log": f"{HOSTILE}\n{PRIVATE}"})
    trials = {BAD: replace(raises(), message=HOSTILE), GOOD: Trial(outcome=Outcome.PASS, step_seconds=(1, 2, 3, 4))}
    return BisectResult(
        verdict=Verdict(Kind.FIXED, culprits=(Culprit("numpy", "1.26.4", "2.0.0"),), recommended=GOOD),
        origin=BAD,
        recommended=None,
        trials=[
            FinishedTrial(
                number=n,
                purpose=Purpose.SCRIPT,
                environment=environment,
                full_environment=environment,
                trial=trial,
                cached=False,
                folder=tmp_path,
            )
            for n, (environment, trial) in enumerate(trials.items(), 1)
        ],
        command="envbuild bisect train.py",
        exec_command="envbuild exec -- python train.py",
        runtime="local",
        gpu=None,
    )


def test_the_answer_comes_first_and_then_the_smallest_change(result):
    assert headline(result) == "numpy breaks it: 1.26.4 trains, 2.0.0 fails."
    assert [command for _, command in actions(result)] == ['pip install "numpy==1.26.4"', result.exec_command]


def test_on_native_windows_exec_comes_first_and_a_fix_in_place_ends_at_2_10(result):
    windows = replace(result, native_windows=True, gpu="RTX 3070")
    assert actions(windows)[0][1] == result.exec_command
    assert actions(windows)[1][1].endswith("untested on Windows")
    newer = replace(windows, verdict=replace(result.verdict, recommended=known_good("2.11.1")))
    assert [label for label, _ in actions(newer)] == ["Train now"]


def test_home_paths_and_tokens_are_removed(result):
    for page in render_reports(result, secrets={"PASS": "hunter2hunter2"}).values():
        assert "~/data" in page
        assert not [word for word in ("/ana", "Lima", "hf_abc", "me:pw", "=abc", "hunter2", "\x1b") if word in page]


@given(secret=st.text("Ωz79_!#@&*<>'\"\\ ", min_size=1, max_size=12).filter(lambda text: "Ω" in text))
def test_a_passed_value_is_removed_whatever_its_length_or_characters(result, tmp_path, secret):
    write(tmp_path, {"output.log": f"key {secret} or {secret!r} or {quote(secret, safe='')}".encode()})
    failure = replace(raises(), message=f"KeyError: {secret!r}").without([secret])
    first = replace(result.trials[0], trial=failure)
    command = shlex.join(["envbuild", "--env", f"KEY={secret}"])
    leaky = replace(result, trials=[first], command=command, exec_command=command)
    for page in render_reports(leaky, secrets={"KEY": secret}).values():
        assert "removed" in page
        assert "Ω" not in page and quote("Ω") not in page


def test_a_short_value_leaves_versions_alone_and_a_cut_one_is_removed():
    assert without_values("TF 2.1.1 got 1 of 10", ["1"]) == "TF 2.1.1 got [removed] of 10"
    assert without_values("refused: hunter2-and", ["hunter2-and-much-more"]) == "refused: [removed]"


def test_a_log_cannot_leave_its_markdown_fence(result):
    assert "````text\n</pre>" in render_reports(result, secrets={})["report.md"]


def test_in_a_browser_the_scripts_output_stays_text(result, tmp_path):
    page = write(tmp_path, render_reports(result, secrets={})) / "report.html"
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}/profile"]
    done = subprocess.run([program("chromium"), *options, "--dump-dom", page.as_uri()], capture_output=True, check=True)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(done.stdout.decode())
    assert not [tag for tag, attributes in tags if tag in ("script", "link") or "src" in attributes]
    assert [attributes["href"] for tag, attributes in tags if tag == "a"][:2] == ["#trial-2", "#trial-1"]
    assert "polyline" in dict(tags) and "<script>document.body.id" in "".join(texts)
