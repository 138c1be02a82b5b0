"""Which files --with-code copies. All the secrets here are made up."""

import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder.image.code.files import code_files
from builder.model.errors import InputError
from builder.system.snapshots import LinkSnapshot
from tests.conftest import program
from tests.support import notebook, write

BODY = base64.b64encode(bytes(range(48))).decode()
has_links = pytest.mark.only_on("linux", "darwin")


def pem(kind):
    return f"-----BEGIN {kind}-----\n{BODY}\n-----END {kind}-----\n"


def copied(project):
    return {name.removeprefix("code/") for name in code_files(project, outputs=[project / "out"]).files}


def empty_files(folder, names):
    return write(folder, dict.fromkeys(names.split(), ""))


def test_dockerignore_is_followed_in_place_of_gitignore(project):
    empty_files(project, "a.py data/x data/keep out/x a/b/logs/x a/b/logs/keep")
    rules = "data\r\n!data/keep\r\n**/logs\r\n!a/b/logs/keep\r\n"
    write(project, {".dockerignore": rules.encode("utf-16"), ".gitignore": "a.py"})
    assert copied(project) == {"a.py", "data/keep", "a/b/logs/keep", ".gitignore"}


@pytest.mark.parametrize("name", [".dockerignore", ".gitignore"])
def test_a_pattern_in_another_encoding_is_refused_and_a_comment_is_not(name, project):
    write(project, {"a.py": "", "data/x": "", name: "# données\ndata\n".encode("cp1252")})
    assert copied(project) - {name} == {"a.py"}
    write(project, {name: "data\ndonnées\n".encode("cp1252")})
    with pytest.raises(InputError, match=f"{name}:2 is not UTF-8"):
        copied(project)


def test_gitignore_is_followed_in_a_folder_that_is_no_repository(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    empty_files(project, "a.py a.log keep.log data/x data/keep sub/b.log sub/c.txt sub/data")
    write(project, {".gitignore": "*.log\n!keep.log\ndata/\n!data/keep\n", "sub/.gitignore": "!b.log\n/c.txt"})
    assert copied(project) == {".gitignore", "a.py", "keep.log", "sub/.gitignore", "sub/b.log", "sub/data"}


@pytest.mark.parametrize(
    "git_files",
    [
        {"repo/.git/info/exclude": "mine.txt"},
        {"repo/.git": "gitdir: ../main/trees/a\n", "main/trees/a/commondir": "../..\n", "main/info/exclude": "mine.*"},
    ],
    ids=["plain", "linked work tree"],
)
def test_the_rules_of_the_enclosing_repository_count_and_none_above_it(git_files, tmp_path):
    write(tmp_path, {**git_files, ".gitignore": "a.py", "repo/.gitignore": "*.log\n/ml/app/data\n/b.py"})
    assert copied(empty_files(tmp_path / "repo/ml/app", "a.py b.py a.log data/x mine.txt")) == {"a.py", "b.py"}


@pytest.mark.parametrize("rule", ["*", "scratch/"])
def test_a_project_that_a_repository_ignores_as_a_whole_is_still_copied(rule, tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": f"*.log\n{rule}"})
    assert copied(empty_files(tmp_path / "scratch/app", "a.py a.log")) == {"a.py"}


def test_an_enclosing_repository_may_ignore_all_but_what_it_names(tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": "*\n!*/\n!*.py"})
    assert copied(empty_files(tmp_path / "ml/app", "a.py private.csv")) == {"a.py"}


PARTS = st.sampled_from(["a", "b", "*", "**", "*.x", "c.x", "[ab]", "?"])
RULE = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(PARTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
).map("".join)
RULES = st.lists(RULE, max_size=4).map("\n".join)


@pytest.mark.only_on("linux")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(RULES, RULES)
def test_it_ignores_what_git_does(top, nested):
    with tempfile.TemporaryDirectory() as name:
        project = empty_files(Path(name), "c.x d a/c.x a/d a/a/b a/b/c.x a/b/a/d b/a b/b/c.x")
        write(project, {".gitignore": top, "a/.gitignore": nested})
        git = [program("git"), "-C", project, "-c", "core.excludesFile="]
        subprocess.run([*git, "init", "--quiet", "--template="], check=True)
        listed = subprocess.check_output([*git, "ls-files", "--others", "--exclude-standard"], text=True)
        assert copied(project) == set(listed.split())


def test_credentials_are_left_out_by_name_at_any_depth(project):
    names = """
        .git/config .ssh/config .aws/config .netrc _netrc .pypirc .git-credentials kaggle.json Kaggle.JSON prod.env .env
        .env.local .envrc .npmrc .docker/config.json .kube/config .config/gcloud/x.db id_rsa .streamlit/secrets.toml
    """
    for folder in (project, project / "third_party/lib"):
        empty_files(folder, names)
    assert copied(project) == set()


SECRETS = {
    "notes.txt": pem("RSA PRIVATE KEY"),
    "deploy": pem("OPENSSH PRIVATE KEY"),
    "both.pem": pem("CERTIFICATE") + pem("PRIVATE KEY"),
    "backup.asc": f"Mine:\n-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n{BODY}\n",
    "old.pem": f"x\n-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{BODY}",
    "from-powershell.txt": pem("EC PRIVATE KEY").encode("utf-16"),
    "settings.py": f"KEY = {pem('ENCRYPTED PRIVATE KEY')!r}",
    "across-two-pieces.bin": b"\1" * (2**20 - 20) + pem("PRIVATE KEY").encode(),
    "putty": "PuTTY-User-Key-File-3: ssh-ed25519\r\nEncryption: none\r\n",
    "der": bytes.fromhex("308204be020100300d06092a864886f70d0101010500"),
    "project-1234.json": json.dumps({"type": "service_account", "private_key": "x"}),
    "token.json": json.dumps({"client_id": "1", "refresh_token": "1//0abcdefgh"}),
    "oauth.json": json.dumps({"installed": {"client_id": "1", "client_secret": "GOCSPX-abcdef"}}),
    "logins": json.dumps({"auths": {"registry.test": {"auth": "dTpw"}}}),
    "profile": f"[default]\naws_secret_access_key = {BODY[:40]}\n",
    "requirements.txt": "--extra-index-url https://user:password@index.test/simple\nsix",
    "requirements/dev.txt": "tool @ git+https://ghp_abc@code.test/tool.git".encode("utf-16"),
    "deps.txt": "six==1.16.0\nhttps://files.test/tool.tar.gz?private_token=abc",
    "pip.conf": "[global]\nindex-url = https://me:p%40ss@index.test/simple",
    "pyproject.toml": '[[tool.uv.index]]\nurl = "https://me:hunter2@index.test/simple"',
    "environment.yml": "channels: [https://conda.test/t/ab-12345678/team]",
    "setup.sh": "pip install -i https://me:hunter2@index.test/simple tool",
    "colab.ipynb": notebook("!pip install git+https://ghp_abc@code.test/tool.git"),
}
ORDINARY = {
    "credentials.py": "def load(): ...",
    "credentials/__init__.py": "",
    "env/__init__.py": "",
    "token.json": json.dumps({"type": 1, "private_key": 2, "username": 3, "key": 4}),
    "en.json": json.dumps({"client_id": "Client ID", "client_secret": "Client secret"}),
    "ca.pem": pem("CERTIFICATE"),
    "id_rsa.pub": f"ssh-rsa {BODY}",
    "public.pem": pem("PUBLIC KEY"),
    "keys.py": 'START = "-----BEGIN RSA PRIVATE KEY-----"\nPUTTY = "PuTTY-User-Key-File-2: "',
    "login.py": 'LOGIN = {"type": "service_account", "private_key": os.environ["KEY"]}',
    "db.py": "# Such as postgres://me:hunter2@localhost/db",
    "README.md": "pip install -i https://user:password@index.test/simple tool",
    "images.txt": "https://images.test/1.jpg?token=abc",
    "requirements.txt": "-i https://me:${TOKEN}@index.test\na @ git+ssh://git@code.test/a@v1\nb @ https://x.test/b@1",
    "config.json": "{}",
    ".docker/Dockerfile": "RUN pip install -i https://me:$TOKEN@index.test tool",
}


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_is_found_by_its_content_unless_dockerignore_names_the_file(name, project):
    assert copied(write(project, {name: SECRETS[name]})) == set()
    assert copied(write(project, {".dockerignore": f"!{name}"})) == {name}


def test_ordinary_code_is_kept(project):
    assert copied(write(project, ORDINARY)) == set(ORDINARY)


def test_only_a_files_own_name_brings_a_secret_back(project):
    empty_files(project, ".ssh/known_hosts .ssh/config a.env b.env c.env src/.env src/a.py .aws/credentials")
    write(project, {".dockerignore": "*\n!./.ssh/known_hosts\n!*.env\n!/a.env\n!c.env\nc.env\n!src\n!.aws\n!**/config"})
    assert copied(project) == {".ssh/known_hosts", "a.env", "src/a.py"}


def test_an_environment_is_never_copied(project):
    empty_files(project, "a/b.py tf/pyvenv.cfg tf/lib/x.py a/conda/conda-meta/history a/conda/bin/x")
    assert copied(write(project, {".dockerignore": "!tf"})) == {"a/b.py"}


@has_links
def test_only_links_to_what_is_in_the_image_are_kept(project, tmp_path_factory):
    outside = empty_files(tmp_path_factory.mktemp("outside"), "file")
    write(empty_files(project, "src/a.py .env data/x"), {".dockerignore": "data\n!out_file", "k": pem("PRIVATE KEY")})
    (project / "links").mkdir()
    (outside / "back").symlink_to(project / "src")
    kept = {"absolute": project / "src/a.py", "links/up": "..", "to_links": "links", "round": outside / "back"}
    out = {"out_file": outside / "file", "out_folder": os.path.relpath(outside, project), "chain": "out_file"}
    lost = {"to_env": ".env", "to_key": "k", "to_data": "data", "broken": "gone", "one": "two", "two": "one"}
    for name, target in (kept | out | lost).items():
        (project / name).symlink_to(target)
    code = code_files(project, outputs=[])
    links = {name: each.target for name, each in code.files.items() if isinstance(each, LinkSnapshot)}
    assert links == {"code/absolute": "src/a.py", "code/links/up": "..", "code/to_links": "links", "code/round": "src"}
    assert code.files.keys() - links.keys() == {"code/src/a.py"}
    assert "leads out of the project: chain, out_file, out_folder" in code.summary()
    assert "not in the image: broken, one, to_data, to_env, to_key, two" in code.summary()


@has_links
def test_a_pipe_is_not_read(project):
    os.mkfifo(project / "pipe")
    assert code_files(project, outputs=[]).left_out == {"not a plain file": ["pipe"]}


def test_a_file_that_cannot_be_read_is_named(project, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    empty_files(project, "locked")
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(InputError, match="Cannot read locked: Permission denied"):
        copied(project)


def test_the_summary_is_short_however_much_is_left_out(project):
    write(project, {".gitignore": "*.log", ".netrc": "", **{f"{number}.log": "" for number in range(100)}})
    summary = code_files(project, outputs=[]).summary()
    assert "credentials: .netrc" in summary and "listed in .gitignore: 0.log, " in summary and "92 more" in summary
