"""Taking over the user's pip, uv and conda settings."""

import os
import ssl
import sys

import pytest

from builder.resolve.index_settings import download_variables
from tests.support import write

PIP_FILE = "pip.ini" if sys.platform == "win32" else "pip.conf"
PIP_SETTINGS = """
    [global]
    index-url = http://pip.test/simple
    extra_index_url =
        http://one.test
        http://two.test
    trusted-host =
        one.test
        two.test
    proxy = http://proxy.test
    [download]
    index-url = http://not-for-installs.test
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home folder whose pip file gives every setting, so that the machine's own file cannot show through."""
    for name in list(os.environ):
        if name.startswith(("UV_", "PIP_", "CONDA", "XDG_")) or name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return write(tmp_path, {f".pip/{PIP_FILE}": PIP_SETTINGS})


def default_index(*arguments):
    return download_variables(*arguments)["UV_DEFAULT_INDEX"]


def test_pips_settings_become_uvs_variables():
    variables = download_variables()
    variables.pop("SSL_CERT_FILE", None)
    assert variables == {
        "UV_DEFAULT_INDEX": "http://pip.test/simple",
        "UV_EXTRA_INDEX_URL": "http://one.test http://two.test",
        "UV_INSECURE_HOST": "one.test two.test",
        "HTTPS_PROXY": "http://proxy.test",
    }


def test_each_source_of_the_index_wins_over_those_before_it(home, monkeypatch):
    write(home, {"named.conf": "[install]\nindex-url = http://install.test\n[global]\nindex-url = http://global.test"})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(home / "named.conf"))
    assert default_index() == "http://install.test"
    for number, name in enumerate(["PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX"]):
        monkeypatch.setenv(name, f"http://{number}.test")
        assert default_index() == f"http://{number}.test"
    assert default_index("http://requirements.test") == "http://requirements.test"


def test_an_empty_variable_and_a_broken_file_change_nothing(home, monkeypatch):
    write(home, {"broken.conf": "index-url = http://no-section.test"})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(home / "broken.conf"))
    monkeypatch.setenv("PIP_INDEX_URL", "")
    monkeypatch.setenv("UV_DEFAULT_INDEX", "")
    assert default_index() == "http://pip.test/simple"


def test_the_projects_indexes_have_their_variables_filled_in_and_come_before_the_users(monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "tok-4711")
    monkeypatch.setenv("UV_EXTRA_INDEX_URL", "http://uv.test")
    variables = download_variables("http://${TEAM_TOKEN}@main.test", ("http://${TEAM_TOKEN}@extra.test",))
    assert variables["UV_DEFAULT_INDEX"] == "http://tok-4711@main.test"
    assert variables["UV_EXTRA_INDEX_URL"] == "http://tok-4711@extra.test http://uv.test"


def test_a_proxy_in_a_variable_wins_over_pips(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://variable.test")
    assert download_variables()["HTTPS_PROXY"] == "http://variable.test"


def test_the_first_ca_bundle_that_exists_is_taken_and_the_systems_comes_last(home, monkeypatch):
    write(home, {"pip.pem": "", "requests.pem": ""})
    monkeypatch.setenv("PIP_CERT", str(home / "missing.pem"))
    assert download_variables().get("SSL_CERT_FILE") == ssl.get_default_verify_paths().cafile
    monkeypatch.setenv("PIP_CERT", str(home / "pip.pem"))
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "missing.pem"))
    assert download_variables()["SSL_CERT_FILE"] == str(home / "pip.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(home / "requests.pem"))
    assert download_variables()["SSL_CERT_FILE"] == str(home / "requests.pem")


def test_condas_mirror_comes_from_its_variable_or_its_file(home, monkeypatch):
    write(home, {".condarc": ""})
    assert "CONDA_CHANNEL_ALIAS" not in download_variables()
    write(home, {".condarc": "channel_alias: http://file.test"})
    assert download_variables()["CONDA_CHANNEL_ALIAS"] == "http://file.test"
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "http://variable.test")
    assert download_variables()["CONDA_CHANNEL_ALIAS"] == "http://variable.test"
