"""Taking over the user's pip, uv and conda settings."""

import locale
import os
import ssl
import sys

import pytest
import wassima

from builder.index import certificates
from builder.index.settings.pip import pip_files, pip_settings
from builder.index.settings.uv import uv_files
from builder.index.settings.variables import download_variables
from builder.index.uv import Uv
from builder.model.errors import InputError
from builder.store.installer import Installer
from builder.store.store import Store
from builder.store.volume.engine_node import settings_for_workers
from builder.store.volume.helper import helper_recipe
from tests.support import write

PIP_FILE = "pip.ini" if sys.platform == "win32" else "pip.conf"
LEGACY_FOLDER = "pip" if sys.platform == "win32" else ".pip"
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
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("APPDATA", str(tmp_path / ".config"))
    for name in ("PROGRAMDATA", "XDG_CONFIG_DIRS"):
        monkeypatch.setenv(name, str(tmp_path / "shared"))
    return write(tmp_path, {f"{LEGACY_FOLDER}/{PIP_FILE}": PIP_SETTINGS})


def default_index(*arguments):
    return download_variables(*arguments)["UV_DEFAULT_INDEX"]


def test_pips_settings_become_uvs_variables():
    variables = download_variables()
    for name in ("SSL_CERT_FILE", "UV_SYSTEM_CERTS"):
        variables.pop(name, None)
    assert variables == {
        "UV_DEFAULT_INDEX": "http://pip.test/simple",
        "UV_EXTRA_INDEX_URL": "http://one.test http://two.test",
        "UV_INSECURE_HOST": "one.test two.test",
        "UV_INDEX_STRATEGY": "unsafe-best-match",
        "HTTP_PROXY": "http://proxy.test",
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
    write(home, {f".config/pip/{PIP_FILE}": "index-url = http://no-section.test"})
    monkeypatch.setenv("PIP_INDEX_URL", "")
    monkeypatch.setenv("UV_DEFAULT_INDEX", "")
    assert default_index() == "http://pip.test/simple"


def test_pips_file_is_read_in_the_locales_encoding(home, monkeypatch):
    write(home, {"pip.ini": "[global]\r\ncert = C:/Users/José/ca.pem\r\n".encode("cp1252")})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(home / "pip.ini"))
    monkeypatch.setattr(locale, "getpreferredencoding", lambda: "cp1252")
    assert pip_settings()["cert"] == "C:/Users/José/ca.pem"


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
    monkeypatch.setattr(certificates, "has_system_store", lambda: False)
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


@pytest.mark.parametrize(
    "settings",
    [
        "custom_channels: {conda-forge: 'http://${MIRROR}/cloud', pytorch: 'http://other.test'}",
        "channels: [defaults, 'http://${MIRROR}/cloud/conda-forge/']",
    ],
)
def test_condas_own_address_for_the_channel_wins_over_its_alias(home, monkeypatch, settings):
    monkeypatch.setenv("MIRROR", "mirror.test")
    write(home, {".config/conda/condarc.d/mirror.yml": settings, ".condarc": "channel_alias: http://alias.test"})
    assert download_variables()["CONDA_CHANNEL_ALIAS"] == "http://mirror.test/cloud"


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("win32", ["shared/pip/pip.ini", "pip/pip.ini", ".config/pip/pip.ini", "venv/pip.ini"]),
        ("linux", ["shared/pip/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf", "venv/pip.conf"]),
        ("darwin", [".pip/pip.conf", "Library/Application Support/pip/pip.conf", "venv/pip.conf"]),
    ],
)
def test_pips_files_are_looked_for_where_pip_has_them_on_each_system(home, monkeypatch, system, expected):
    monkeypatch.setenv("VIRTUAL_ENV", str(home / "venv"))
    (home / "Library/Application Support/pip").mkdir(parents=True)
    assert [path for path in pip_files(system) if path.is_relative_to(home)] == [home / path for path in expected]


def test_a_named_pip_file_hides_the_users_own_and_the_null_device_hides_all(home, monkeypatch):
    write(home, {"named.conf": "[global]\nindex-url = http://named.test"})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(home / "named.conf"))
    assert "http://one.test" not in download_variables().get("UV_EXTRA_INDEX_URL", "")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    assert "UV_DEFAULT_INDEX" not in download_variables()


def test_pips_install_section_wins_over_the_global_one_of_a_later_file(home):
    write(home, {f"{LEGACY_FOLDER}/{PIP_FILE}": "[install]\nindex-url = http://install.test"})
    write(home, {f".config/pip/{PIP_FILE}": "[global]\nindex-url = http://global.test"})
    assert default_index() == "http://install.test"


def test_a_requirements_files_own_index_replaces_pips_extra_ones():
    assert "UV_EXTRA_INDEX_URL" not in download_variables("http://requirements.test")


UV_SETTINGS = """
    resolution = "lowest"
    [[index]]
    url = "http://mirror.test/simple"
    default = true
    [[index]]
    name = "our-team"
    url = "http://team.test/simple"
    [[index]]
    name = "torch"
    url = "http://only-where-named.test"
    explicit = true
"""


def workers_settings(home, *, proxies=(), network="host"):
    return settings_for_workers(Installer(Store(home / "store"), Uv(download_variables())), dict(proxies), network)


def test_the_indexes_of_uvs_files_reach_an_engine_with_their_logins(home, monkeypatch):
    write(home, {".config/uv/uv.toml": UV_SETTINGS, "shared/uv/uv.toml": 'pip.extra-index-url = ["http://all.test"]'})
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_INDEX_OUR_TEAM_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_TEAM_PASSWORD", "a/b")
    settings = workers_settings(home)
    indexes = "http://me:a%2Fb@team.test/simple http://all.test"
    assert settings.download_variables == {"UV_DEFAULT_INDEX": "http://mirror.test/simple", "UV_INDEX": indexes}
    assert helper_recipe("base", settings).variables["PIP_EXTRA_INDEX_URL"] == indexes
    assert uv_files("win32") == uv_files("darwin") == [home / "shared/uv/uv.toml", home / ".config/uv/uv.toml"]


def test_an_index_that_was_given_to_uv_keeps_the_indexes_from_being_merged(home):
    write(home, {".config/uv/uv.toml": UV_SETTINGS})
    assert "UV_INDEX_STRATEGY" not in download_variables()


def test_a_wrong_uv_toml_is_named(home):
    write(home, {".config/uv/uv.toml": "index = 'http://not-a-table.test'"})
    with pytest.raises(InputError, match=r"uv\.toml is not a valid uv\.toml.*index"):
        download_variables()


def test_on_windows_and_macos_the_systems_store_is_trusted_by_uv_and_in_an_engine(home, monkeypatch):
    monkeypatch.setattr(certificates, "has_system_store", lambda: True)
    monkeypatch.setattr(wassima, "generate_ca_bundle", lambda: "the company's CA")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    assert download_variables() == {"UV_SYSTEM_CERTS": "1"}
    write(home, {"own.pem": "the user's CA"})
    monkeypatch.setenv("PIP_CERT", str(home / "own.pem"))
    assert workers_settings(home).certificates.split() == b"the user's CA the company's CA".split()


def test_a_container_with_its_own_network_is_given_this_machines_name_for_the_loopback(home, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "http://localhost:3141/localhost/simple")
    proxies = {"http_proxy": "http://me:pw@127.0.0.1:3128", "https_proxy": "[::1]:3128", "no_proxy": "localhost.test"}
    assert workers_settings(home, proxies=proxies).variables.items() >= proxies.items()
    settings = workers_settings(home, proxies=proxies, network=None)
    assert settings.download_variables["UV_DEFAULT_INDEX"] == "http://host.docker.internal:3141/localhost/simple"
    assert {name: settings.variables[name] for name in proxies} == {
        "http_proxy": "http://me:pw@host.docker.internal:3128",
        "https_proxy": "host.docker.internal:3128",
        "no_proxy": "localhost.test",
    }
