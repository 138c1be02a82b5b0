"""A token in a package's address enters no lock, and the package installs all the same."""

import json
import os
import re
from pathlib import Path

import pytest

from builder.context.wiring import installer_for, open_project
from builder.model.errors import InputError
from builder.model.options import ProjectOptions
from builder.project.locks import differences, read_lock, requested
from builder.redaction import url_variables
from builder.requirements.formats import read_needs
from builder.requirements.syntax import parse_requirement
from builder.resolve.pypi import parse_pylock
from tests.released.support import SECOND_RELEASE
from tests.support import envbuild, write
from tests.unit.loopback_index import serving_index

SECRET = "s3cret"
WHEEL = "https://files.test/tools-1.0-py3-none-any.whl"
WITH_SECRETS = [
    f"{WHEEL}?private_token={SECRET}",
    f"{WHEEL}?ref=v1&access_token={SECRET}#sha256=00",
    f"{WHEEL}?apiKey={SECRET}",
    f"{WHEEL}?X-Amz-Credential={SECRET}%2Fs3&X-Amz-Date=20240101T000000Z&X-Amz-Signature={SECRET}",
    f"{WHEEL}?sv=2022-11-02&se=2024-01-01&sig={SECRET}%3D",
    f"{WHEEL}?t={SECRET}0a1b2c3d4e5f",
    f"{WHEEL}?{SECRET}0a1b2c3d4e5f",
    f"https://team:{SECRET}@files.test/tools.zip",
    f"https://team:a@{SECRET}@files.test/tools.zip?token={SECRET}",
    f"https://${{TEAM}}:{SECRET}@files.test/tools.zip",
    f"git+https://{SECRET}@code.test/tools.git@v1#subdirectory=python",
    f"git+https://code.test/tools.git@v1?private_token={SECRET}",
    f"git+ssh://git:{SECRET}@code.test/tools.git",
]
HARMLESS = [
    f"{WHEEL}?raw=true&dl=1",
    f"{WHEEL}?download",
    f"https://code.test/archive.zip?sha={'0a1b' * 10}&author=me",
    f"{WHEEL}?private_token=${{TOKEN}}",
    "https://team:${TOKEN}@files.test/tools.zip",
    "git+ssh://git@code.test/tools.git@v1",
]


@pytest.fixture(autouse=True)
def _no_known_secrets(monkeypatch):
    monkeypatch.setattr(url_variables, "written_out", {})
    monkeypatch.setattr(url_variables, "_used", set())


def address_of(url):
    return parse_requirement(f"tools @ {url}", "here").url


@pytest.mark.parametrize("url", WITH_SECRETS)
def test_a_secret_becomes_a_variable_whose_value_only_a_download_gets(url, project):
    write(project, {"requirements.txt": f"tools @ {url}"})
    before = dict(os.environ)
    address = address_of(url)
    assert SECRET not in address
    assert SECRET not in str(requested(read_needs(Path("requirements.txt"))))
    assert address_of(address) == address
    assert dict(os.environ) == before

    for_uv = installer_for(open_project(ProjectOptions())).uv.variables
    assert url_variables.VARIABLE.sub(lambda found: for_uv.get(found[1], found[0]), address) == url
    assert address_of(url.replace(SECRET, "an0ther").replace("2024", "2025")) == address


@pytest.mark.parametrize("url", HARMLESS)
def test_an_address_with_no_secret_stays_as_it_is(url):
    assert address_of(url) == url


def test_a_bare_address_keeps_its_query_when_its_egg_goes(project):
    write(project, {"r.txt": f"https://files.test/a.zip?ref=v1&token={SECRET}#egg=tools&subdirectory=python"})
    [line] = read_needs(Path("r.txt")).described
    assert re.fullmatch(r"tools @ https://files.test/a.zip\?ref=v1&token=\$\{\w+\}#subdirectory=python", line)


def test_two_addresses_keep_their_own_tokens():
    addresses = [address_of(f"{WHEEL}?file={name}&token={name}-token") for name in ("a", "b")]
    assert sorted(url_variables.values_for(addresses).values()) == ["a-token", "b-token"]


def test_a_variable_that_the_user_has_set_wins(monkeypatch):
    address = address_of(WITH_SECRETS[0])
    [name] = url_variables.names_in([address])
    monkeypatch.setenv(name, "newer")
    assert url_variables.values_for([address]) == {name: "newer"}


def test_an_address_that_another_package_declares_is_locked_without_its_token():
    archive = f'archive = {{ url = "{WHEEL}?token={SECRET}", hashes = {{ sha256 = "00" }} }}'
    vcs = 'vcs = { url = "https://me:pa55word@code.test/b.git", commit-id = "0a1b" }'
    packages = parse_pylock(f'[[packages]]\nname = "a"\n{archive}\n[[packages]]\nname = "b"\n{vcs}', {}).packages
    sources = [package.source for package in packages]
    assert SECRET not in str(sources) and "pa55word" not in str(sources)
    assert sorted(url_variables.values_for(sources).values()) == ["me:pa55word", SECRET]


def test_a_line_that_is_no_requirement_is_quoted_without_its_token():
    with pytest.raises(InputError) as refusal:
        parse_requirement(f"tools https://files.test/a.zip?token={SECRET}", "here")
    assert SECRET not in refusal.value.message


def test_a_lock_that_holds_a_token_still_matches_and_passes_it_on_to_no_file(project):
    released = SECOND_RELEASE / "locks/sources"
    for name in ("envbuild.lock", "requirements.txt"):
        (project / name).write_text((released / name).read_text().replace("download=1", f"token={SECRET}"))
    lock = read_lock(project / "envbuild.lock")
    assert not differences(lock.requested, read_needs(Path("requirements.txt")))
    assert SECRET in url_variables.known_values(lock.sources).values()

    result = envbuild("render", "--locked", "--json")
    assert result.code == 0, result
    assert not [file for file in result.json["files"] if SECRET in Path(file).read_text()]


def test_a_lock_alone_asks_for_the_variable_by_name():
    source = address_of(f"git+https://{SECRET}@code.test/tools.git@0a1b")
    url_variables.written_out.clear()
    with pytest.raises(InputError, match=r"needs \$\{ENVBUILD_LOGIN_\w+\}") as refusal:
        url_variables.values_for([source])
    assert "code.test/tools.git" in refusal.value.hint


@pytest.mark.parametrize("kind", ["query", "login"])
def test_a_package_behind_a_token_is_locked_with_no_trace_of_it(kind, project):
    with serving_index() as index, serving_index() as private:
        index.add("tensorflow", "2.9.1", "2022-05-23")
        wheel = private.add("tools", "1.0")
        if kind == "query":
            private.replies[f"/files/{wheel.name}?token={SECRET}"] = private.replies.pop(f"/files/{wheel.name}")
            url = f"{private.url_of(wheel)}?token={SECRET}"
        else:
            private.login = f"team:{SECRET}"
            url = private.url_of(wheel).replace("://", f"://{private.login}@")

        def render(address):
            write(project, {"requirements.txt": f"tensorflow==2.9.1\ntools @ {address}"})
            return envbuild("render", "--python", "3.9", "--gpu", "none", "--json", env=index.variables)

        refused = render(url.replace(SECRET, "expired"))
        assert refused.code and "expired" not in refused.out + refused.err, refused
        result = render(url)
    assert result.code == 0, result
    assert SECRET not in result.out + result.err
    assert not [file for file in result.json["files"] if SECRET in Path(file).read_text()]
    sources = [each.get("source") for each in json.loads(Path(".envbuild/envbuild.lock").read_text())["packages"]]
    assert re.search(r"\$\{ENVBUILD_\w+\}", str(sources))
