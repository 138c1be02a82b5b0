"""The registry client against a real registry. A server before it plays what only public registries do."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import threading
import time
from dataclasses import replace
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from builder.model.errors import Fault, InputError
from builder.registry import client, settings, transport
from builder.registry.oci import INDEX_TYPE, Blob, Image
from builder.registry.repository import Repository
from tests.conftest import program
from tests.real.registry_server import running_registry
from tests.unit.recorded_progress import record_progress
from tests.unit.registry_front import HANG_UP, Answer, Tokens, error_answer, front_of, image_of, json_blob, layer

DOCKER_LIST = "application/vnd.docker.distribution.manifest.list.v2+json"
DOCKER_MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"
IMAGE = image_of(layer(1), layer(2))
LARGE = image_of(layer(3, size=2_000_000))
_numbers = itertools.count()


@pytest.fixture(autouse=True)
def docker_folder(tmp_path, monkeypatch):
    """No test sees the developer's own logins."""
    folder = tmp_path / "docker"
    folder.mkdir()
    monkeypatch.setenv("DOCKER_CONFIG", str(folder))
    monkeypatch.delenv(settings.INSECURE_VARIABLE, raising=False)
    return folder


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between attempts are recorded, and take no time."""
    taken = []
    monkeypatch.setattr(transport, "time", SimpleNamespace(sleep=taken.append, time=time.time))
    return taken


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("registry")) as server:
        yield server


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("guarded"), login=("ann", "correct-horse")) as server:
        yield server


@pytest.fixture
def front(registry):
    with front_of(registry) as server:
        yield server


@pytest.fixture
def name():
    return f"team/tf{next(_numbers)}"


@pytest.fixture
def progress():
    return record_progress()


@pytest.fixture
def repo(front, name, progress):
    return Repository(f"{front.address}/{name}")


@pytest.fixture
def tokens(front):
    front.rule = Tokens(front)
    return front.rule


@pytest.fixture
def log_in(front, docker_folder):
    def write(password=Tokens.PASSWORD, **more):
        entry = {"auth": base64.b64encode(f"ann:{password}".encode()).decode(), **more}
        (docker_folder / "config.json").write_text(json.dumps({"auths": {front.address: entry}}))

    return write


def answer_first(times, method, part, answer):
    """Returns a rule that gives this answer to the first requests of a kind."""
    answers = [answer] * times

    def rule(request):
        if request.method == method and part in request.path and answers:
            return answers.pop()
        return None

    return rule


def push_index(repo, tag, media_type, entries):
    descriptors = []
    for image, more in entries:
        repo.push(image, image.digest)
        descriptors.append({**image.manifest.descriptor, **more})
    index = json_blob(media_type, schemaVersion=2, mediaType=media_type, manifests=descriptors)
    repo.push(Image(manifest=index, config=IMAGE.config, layers=()), tag)
    return index


def platform(architecture, **more):
    return {"platform": {"os": "linux", "architecture": architecture, **more}}


# Pushing and pulling


def test_skopeo_reads_what_was_pushed_and_writes_what_is_pulled(registry, name, progress, tmp_path):
    address = f"{registry.address}/{name}"
    Repository(address).push(IMAGE, "v1")
    copy = [program("skopeo"), "--insecure-policy", "copy", "--src-tls-verify=false", "--dest-tls-verify=false"]
    subprocess.run([*copy, f"docker://{address}:v1", f"dir:{tmp_path / 'copy'}"], check=True)
    assert (tmp_path / "copy/manifest.json").read_bytes() == IMAGE.manifest.content()

    subprocess.run([*copy, "--format=v2s2", f"dir:{tmp_path / 'copy'}", f"docker://{address}:v2"], check=True)
    pulled = Repository(address).pull("v2")
    assert pulled.manifest.media_type == DOCKER_MANIFEST
    assert [blob.content() for blob in pulled.layers] == [blob.content() for blob in IMAGE.layers]
    assert progress.notes == []


def test_a_digest_is_looked_up_with_head(repo, front):
    assert repo.digest("v1") is None
    repo.push(IMAGE, "v1")
    assert repo.digest("v1") == IMAGE.digest
    assert repo.digest(IMAGE.digest) == IMAGE.digest
    assert repo.digest("v2") is None
    assert front.seen("GET", "/manifests/") == []


@pytest.mark.parametrize("status", [200, 405])
def test_the_manifest_is_fetched_if_head_gives_no_digest(repo, front, status):
    repo.push(IMAGE, "v1")
    front.rule = answer_first(1, "HEAD", "/manifests/", Answer(status))
    assert repo.digest("v1") == IMAGE.digest


def test_each_blob_is_sent_once_and_with_its_length(repo, front):
    repo.push(IMAGE, "v1")
    front.requests.clear()
    new = layer(9)
    repo.push(image_of(*IMAGE.layers, new, new), "v2")
    [upload] = front.seen("PUT", "/blobs/")
    assert upload.headers["Content-Length"] == str(new.size)
    assert "Transfer-Encoding" not in upload.headers


def test_blobs_are_sent_side_by_side(repo, front):
    both = threading.Barrier(2, timeout=30)

    def wait_for_the_other(request):
        if request.body in [blob.content() for blob in IMAGE.layers]:
            both.wait()

    front.rule = wait_for_the_other
    repo.push(IMAGE, "v1")
    assert not both.broken


def test_an_empty_blob_is_pushed_and_pulled(repo):
    repo.push(image_of(Blob.of(b"", IMAGE.layers[0].media_type)), "v1")
    assert repo.pull("v1").layers[0].content() == b""


def test_layers_are_downloaded_only_when_read_and_can_go_straight_to_another_repository(repo, front, registry, name):
    repo.push(LARGE, "v1")
    pulled = repo.pull(LARGE.digest)
    assert front.seen("GET", LARGE.layers[0].digest) == []
    other = Repository(f"{registry.address}/{name}-copy")
    other.push(pulled, "v1")
    assert other.digest("v1") == LARGE.digest


@pytest.mark.parametrize("media_type", [INDEX_TYPE, DOCKER_LIST])
def test_a_list_has_its_own_digest_and_gives_its_image_for_amd64(repo, front, media_type):
    attestation = {**platform("amd64"), "annotations": {"vnd.docker.reference.type": "attestation-manifest"}}
    entries = [
        (image_of(layer(4), architecture="arm64"), platform("arm64")),
        (image_of(layer(5)), attestation),
        (image_of(layer(6)), platform("amd64", variant="v3")),
        (IMAGE, platform("amd64")),
    ]
    index = push_index(repo, "v1", media_type, entries)
    assert repo.digest("v1") == index.digest
    assert repo.pull("v1").digest == IMAGE.digest

    front.requests.clear()
    repo.retag(index.digest, "latest")
    assert repo.digest("latest") == index.digest
    assert [request for request in front.requests if "/blobs/" in request.path] == []


def test_an_index_need_not_name_platforms(repo):
    push_index(repo, "v1", INDEX_TYPE, [(IMAGE, {})])
    assert repo.pull("v1").digest == IMAGE.digest


def test_an_image_for_another_platform_is_refused(repo):
    arm = image_of(layer(4), architecture="arm64")
    push_index(repo, "list", INDEX_TYPE, [(arm, platform("arm64"))])
    for target in ("list", arm.digest):
        with pytest.raises(InputError, match=r"no image for linux/amd64.*linux/arm64"):
            repo.pull(target)


def test_an_absent_image_is_named(repo, name):
    with pytest.raises(InputError, match=f"{name}:v1 does not exist"):
        repo.pull("v1")


def test_a_bad_tag_reaches_no_registry(repo, front, progress):
    with pytest.raises(InputError, match="neither a tag nor a digest"):
        repo.push(IMAGE, "../v1")
    with pytest.raises(InputError, match="not a repository"):
        Repository(f"{front.address}/tf:v1")
    assert front.requests == []


def test_the_early_check_cancels_its_upload(repo, front):
    repo.check_can_push()
    [cancel] = front.seen("DELETE", "/blobs/uploads/")
    assert front.forward(replace(cancel, method="GET")).status == 404


def test_an_upload_may_have_a_relative_location(repo, front):
    def shorten(request):
        answer = front.forward(request)
        if request.method == "POST":
            answer.headers["Location"] = answer.headers["Location"].removeprefix(f"http://{front.address}")
        return answer

    front.rule = shorten
    repo.push(IMAGE, "v1")
    assert repo.digest("v1") == IMAGE.digest


# Wrong bytes


@pytest.mark.parametrize(
    ("media_type", "body", "message"),
    [
        (DOCKER_MANIFEST, b"<html>", "not a valid image"),
        (DOCKER_MANIFEST, IMAGE.manifest.content().replace(b"sha256:", b"../"), "not a valid image"),
        ("application/vnd.docker.distribution.manifest.v1+prettyjws", b"{}", "cannot read"),
    ],
    ids=["web page", "bad digest", "old format"],
)
def test_a_manifest_that_cannot_be_used_is_refused(repo, front, media_type, body, message):
    front.rule = answer_first(1, "GET", "/manifests/", Answer(200, {"Content-Type": media_type}, body))
    with pytest.raises(InputError, match=message):
        repo.pull("v1")


def test_a_manifest_must_match_the_digest_that_was_asked_for(repo, front):
    front.rule = answer_first(1, "GET", "/manifests/", Answer(200, body=LARGE.manifest.content()))
    with pytest.raises(Fault, match="does not match its digest"):
        repo.pull(IMAGE.digest)


def test_a_registry_that_changes_the_manifest_is_reported(repo, front):
    front.rule = answer_first(1, "PUT", "/manifests/", Answer(201, {"Docker-Content-Digest": LARGE.digest}))
    with pytest.raises(Fault, match="changed the manifest"):
        repo.push(IMAGE, "v1")


@pytest.mark.parametrize(("extra", "message"), [(0, "do not match"), (1, "is larger"), (-1, "ended after")])
def test_a_damaged_layer_is_reported(repo, front, extra, message):
    repo.push(IMAGE, "v1")
    blob = repo.pull("v1").layers[0]
    front.rule = answer_first(99, "GET", blob.digest, Answer(200, body=bytes(blob.size + extra)))
    with pytest.raises(Fault, match=message):
        blob.content()


def unreadable():
    yield b"start"
    raise OSError("Input/output error")


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (unreadable, "Could not read the layer"),
        (lambda: iter([b"short"]), "no longer has the size"),
        (lambda: iter([bytes(5000)]), "no longer has the size"),
    ],
    ids=["unreadable", "short", "long"],
)
def test_a_bad_local_blob_is_not_blamed_on_the_network(repo, pauses, read, message):
    with pytest.raises(Fault, match=message):
        repo.push(image_of(replace(layer(1), read=read)), "v1")
    assert pauses == []


# Trouble


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_download_survives_many_broken_connections(repo, front, progress, has_ranges):
    repo.push(LARGE, "v1")
    blob = repo.pull("v1").layers[0]
    limits = itertools.repeat(300_000) if has_ranges else itertools.count(300_000, 300_000)

    def break_off(request):
        if not has_ranges:
            request.headers.pop("Range", None)
        return replace(front.forward(request), cut_after=next(limits))

    front.rule = break_off
    assert blob.content() == LARGE.layers[0].content()
    assert len(progress.notes) > len(transport.PAUSES)


@pytest.mark.parametrize("answer", [HANG_UP, Answer(503), Answer(404)], ids=["hang up", "503", "upload lost"])
def test_a_failed_upload_is_started_again(repo, front, progress, answer):
    digest = LARGE.layers[0].digest.removeprefix("sha256:")
    front.rule = answer_first(2, "PUT", digest, answer)
    repo.push(LARGE, "v1")
    assert repo.pull("v1").layers[0].content() == LARGE.layers[0].content()
    assert ["trying again" in note for note in progress.notes] == [True, True]


def test_a_broken_push_leaves_no_tag(repo, front, registry, name, pauses):
    front.rule = answer_first(99, "PUT", IMAGE.layers[1].digest.removeprefix("sha256:"), error_answer(500, "no disk"))
    with pytest.raises(Fault, match=r"Could not push .*:v1: 500 .*no disk"):
        repo.push(IMAGE, "v1")
    assert pauses == list(transport.PAUSES)
    assert front.seen("PUT", "/manifests/") == []
    assert registry.tags(name) == []


def test_a_registry_that_is_down_is_a_fault_until_it_is_back(tmp_path, progress):
    with running_registry(tmp_path / "registry") as server:
        repo = Repository(f"{server.address}/tf")
        repo.push(IMAGE, "v1")
        server.stop()
        with pytest.raises(Fault, match=r"Could not look up .*Connection refused"):
            repo.digest("v1")
        server.start()
        assert repo.digest("v1") == IMAGE.digest
        assert server.tags("tf") == ["v1"]
        assert "PUT /v2/tf/manifests/v1" in server.log()


def test_the_pause_that_a_rate_limit_asks_for_is_kept(repo, front, pauses):
    front.rule = answer_first(1, "HEAD", "/manifests/", Answer(429, {"Retry-After": "17"}))
    assert repo.digest("v1") is None
    assert pauses == [17]


@pytest.mark.parametrize(
    ("retry_after", "attempts"),
    [("soon", 4), ("21600", 1), (formatdate(2**32, usegmt=True), 1)],
    ids=["unreadable", "hours", "date"],
)
def test_a_rate_limit_that_does_not_end_has_its_own_message(repo, front, retry_after, attempts):
    front.rule = answer_first(99, "GET", "/manifests/", Answer(429, {"Retry-After": retry_after}))
    with pytest.raises(Fault, match="rate limit") as caught:
        repo.pull("v1")
    assert "docker login" in caught.value.hint
    assert len(front.seen("GET", "/manifests/")) == attempts


# Logins


def test_a_password_is_taken_from_docker_and_not_from_netrc(guarded, name, progress, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login bob password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("DOCKER_CONFIG", guarded.docker_config("correct-horse")["DOCKER_CONFIG"])
    Repository(f"{guarded.address}/{name}").push(IMAGE, "v1")
    assert guarded.tags(name) == ["v1"]


@pytest.mark.parametrize(("password", "message"), [("wrong-horse", "refused the login"), (None, "wants a login")])
def test_a_wrong_or_missing_password_is_reported(guarded, progress, monkeypatch, pauses, password, message):
    if password:
        monkeypatch.setenv("DOCKER_CONFIG", guarded.docker_config(password)["DOCKER_CONFIG"])
    repo = Repository(f"{guarded.address}/tf")
    for action in (repo.check_can_push, lambda: repo.push(IMAGE, "v1"), lambda: repo.pull("v1")):
        with pytest.raises(InputError, match=message) as caught:
            action()
        assert f"docker login {guarded.address}" in caught.value.hint
    assert pauses == []


def install_helper(folder, monkeypatch, script):
    helper = folder / "docker-credential-test"
    helper.write_text(f"#!/bin/sh\n{script}\n")
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.mark.parametrize("setting", ["credsStore", "credHelpers"])
@pytest.mark.parametrize(("user", "secret"), [("ann", Tokens.PASSWORD), ("<token>", Tokens.IDENTITY)])
def test_a_helper_gives_the_login(repo, front, tokens, docker_folder, monkeypatch, setting, user, secret):
    install_helper(docker_folder, monkeypatch, f"echo '{json.dumps({'Username': user, 'Secret': secret})}'")
    value = "test" if setting == "credsStore" else {front.address: "test"}
    (docker_folder / "config.json").write_text(json.dumps({setting: value}))
    repo.push(IMAGE, "v1")
    assert repo.digest("v1") == IMAGE.digest


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("script", [None, "echo hunter2; exit 1", "echo hunter2"])
def test_a_broken_helper_matters_only_when_a_login_is_wanted(repo, tokens, docker_folder, monkeypatch, script):
    if script:
        install_helper(docker_folder, monkeypatch, script)
    (docker_folder / "config.json").write_text('{"credsStore": "test"}')
    assert repo.digest("v1") is None
    with pytest.raises(InputError, match="wants a login, and the helper docker-credential-test failed") as caught:
        repo.check_can_push()
    assert "hunter2" not in caught.value.message


def test_a_broken_configuration_is_mentioned(repo, tokens, docker_folder):
    (docker_folder / "config.json").write_text('{"auths": {"a.io": {"auth": "x"}}}')
    with pytest.raises(InputError, match=r"config\.json could not be read"):
        repo.check_can_push()


def test_an_anonymous_token_may_pull_but_not_push(repo, tokens, registry, name, progress):
    Repository(f"{registry.address}/{name}").push(IMAGE, "v1")
    assert repo.pull("v1").layers[0].content() == IMAGE.layers[0].content()
    with pytest.raises(InputError, match=r"wants a login.*the token \[removed\] is not enough"):
        repo.check_can_push()


@pytest.mark.parametrize("login", [{}, {"password": "", "identitytoken": Tokens.IDENTITY}], ids=["password", "oauth2"])
def test_one_token_serves_a_whole_push(repo, tokens, log_in, registry, name, login):
    log_in(**login)
    repo.check_can_push()
    repo.push(IMAGE, "v1")
    assert registry.tags(name) == ["v1"]
    assert list(tokens.valid.values()) == [(name, ["pull", "push"])]


@pytest.mark.parametrize("login", [{"password": "hunter2"}, {"identitytoken": "hunter2"}], ids=["password", "oauth2"])
def test_a_token_server_that_rejects_the_login_is_a_real_refusal(repo, tokens, log_in, login):
    log_in(**login)
    with pytest.raises(InputError, match=r"refused the login.*\[removed\]") as caught:
        repo.digest("v1")
    assert "hunter2" not in caught.value.message
    assert base64.b64encode(b"ann:hunter2").decode() not in caught.value.message


def test_a_token_that_expires_during_an_upload_is_replaced(repo, front, tokens, log_in):
    log_in()
    repo.push(IMAGE, "v1")
    first = next(iter(tokens.valid))

    def expire(request):
        if len(request.body) == LARGE.layers[0].size:
            tokens.valid.pop(first, None)
        return tokens(request)

    front.rule = expire
    repo.push(LARGE, "v2")
    assert first not in tokens.valid
    assert repo.digest("v2") == LARGE.digest


def test_an_old_token_is_replaced_before_it_is_refused(repo, front, tokens, monkeypatch):
    repo.digest("v1")
    monkeypatch.setattr(client, "time", SimpleNamespace(time=lambda: time.time() + tokens.lifetime))
    tokens.valid.clear()
    repo.digest("v1")
    assert len(front.seen("HEAD")) == 2
    assert len(tokens.valid) == 1


@pytest.mark.parametrize("status", [401, 403])
def test_a_repository_that_is_denied_until_it_exists_can_be_pushed(repo, front, tokens, log_in, status):
    log_in()

    def deny_until_the_first_upload(request):
        if request.method == "HEAD" and not front.seen("POST"):
            return Answer(status, tokens.challenge)
        return tokens(request)

    front.rule = deny_until_the_first_upload
    assert repo.digest("v1") is None
    repo.push(IMAGE, "v1")
    assert repo.digest("v1") == IMAGE.digest


def test_a_refused_anonymous_token_means_that_nothing_is_to_be_seen(repo, front, tokens):
    deny = answer_first(99, "GET", "/token", Answer(403))
    front.rule = lambda request: deny(request) or tokens(request)
    assert repo.digest("v1") is None


def test_every_challenge_of_a_header_is_read():
    header = 'Negotiate, Basic realm="a, b", Bearer realm="https://a/t?x=1", scope="repository:a:pull,push",service=s'
    assert client.parse_challenges(header) == {
        "negotiate": {},
        "basic": {"realm": "a, b"},
        "bearer": {"realm": "https://a/t?x=1", "scope": "repository:a:pull,push", "service": "s"},
    }


# Other hosts


def test_storage_on_another_host_never_gets_the_login(repo, front, tokens, log_in, registry):
    log_in()
    with front_of(registry) as storage:

        def send_blobs_to_storage(request):
            answer = tokens(request)
            if answer:
                return answer
            if request.method == "GET" and "/blobs/" in request.path:
                return Answer(307, {"Location": f"http://{storage.address}{request.path}"})
            if request.method == "POST":
                request.headers["Host"] = storage.address
            return None

        front.rule = send_blobs_to_storage
        repo.push(IMAGE, "v1")
        assert repo.pull("v1").layers[0].content() == IMAGE.layers[0].content()
    assert {request.method for request in storage.requests} == {"GET", "PUT"}
    assert [request for request in storage.requests if "Authorization" in request.headers] == []


@pytest.mark.parametrize("is_up", [True, False])
def test_failing_storage_gets_no_login_and_its_address_stays_secret(repo, front, log_in, registry, progress, is_up):
    log_in()
    repo.push(IMAGE, "v1")
    with front_of(registry) as storage:
        storage.rule = Tokens(storage)
        redirect = Answer(307, {"Location": f"http://{storage.address}/blob?signature=hunter2"})
        front.rule = answer_first(99, "GET", "/blobs/", redirect)
        if not is_up:
            storage.rule = lambda request: HANG_UP
        with pytest.raises(Fault, match="Could not pull") as caught:
            repo.pull("v1")
    assert storage.seen("GET", "/token") == []
    assert "hunter2" not in " ".join([caught.value.message, *progress.notes])


def test_a_loopback_registry_is_reached_without_the_proxy(repo, registry, monkeypatch):
    with front_of(registry) as proxy:
        monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        assert repo.digest("v1") is None
    assert proxy.requests == []


# HTTPS


@pytest.fixture
def _not_loopback(monkeypatch):
    """The test's own servers are held to the rules for remote ones."""
    monkeypatch.setattr(settings, "is_loopback", lambda url: False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secure")
    certificate, key = folder / "ca.crt", folder / "key.pem"
    options = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), "req", *options, "-out", certificate, "-keyout", key], check=True)
    with running_registry(folder, certificate=(certificate, key)) as server:
        yield server, certificate


@pytest.mark.usefixtures("_not_loopback")
@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
@pytest.mark.parametrize("way", ["certs.d", "bundle", "insecure"])
def test_an_unknown_ca_is_refused_until_it_is_trusted(secure, name, progress, docker_folder, monkeypatch, way):
    server, certificate = secure
    with pytest.raises(Fault, match="certificate verify failed") as caught:
        Repository(f"{server.address}/{name}").digest("v1")
    assert f"ENVBUILD_INSECURE_REGISTRIES={server.address}" in caught.value.hint
    assert progress.notes == []

    if way == "certs.d":
        folder = docker_folder / "certs.d" / server.address
        folder.mkdir(parents=True)
        shutil.copy(certificate, folder)
    elif way == "bundle":
        monkeypatch.setenv("SSL_CERT_FILE", "")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    else:
        monkeypatch.setenv("ENVBUILD_INSECURE_REGISTRIES", server.address)
    Repository(f"{server.address}/{name}").push(IMAGE, "v1")
    assert server.tags(name) == ["v1"]


@pytest.mark.usefixtures("_not_loopback")
def test_plain_http_is_used_only_for_listed_hosts(repo, front, registry, monkeypatch):
    with pytest.raises(Fault) as caught:
        repo.digest("v1")
    assert "ENVBUILD_INSECURE_REGISTRIES" in caught.value.hint
    assert front.requests == []

    monkeypatch.setenv("ENVBUILD_INSECURE_REGISTRIES", f"other:5000, {front.address}")
    assert repo.digest("v1") is None

    front.rule = lambda request: Answer(307, {"Location": f"http://{registry.address}{request.path}"})
    with pytest.raises(Fault, match=f"points to {registry.address} without HTTPS"):
        repo.digest("v1")
