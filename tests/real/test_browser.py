"""report.html in a real browser."""

import subprocess
from html.parser import HTMLParser

from builder.report.pages import render_reports
from tests.conftest import program
from tests.support import write
from tests.unit.results import a_result


def test_in_a_browser_the_scripts_output_stays_text(tmp_path):
    page = write(tmp_path, render_reports(a_result(tmp_path))) / "report.html"
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}/profile"]
    done = subprocess.run([program("chromium"), *options, "--dump-dom", page.as_uri()], capture_output=True, check=True)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(done.stdout.decode())
    assert not [tag for tag, attributes in tags if tag in ("script", "link") or "src" in attributes]
    assert [attributes["href"] for tag, attributes in tags if tag == "a"][:2] == ["#trial-2", "#trial-1"]
    assert "polyline" in dict(tags) and "<script>document.body.id" in "".join(texts)
