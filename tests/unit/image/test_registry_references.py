import pytest

from builder.model.errors import InputError
from builder.registry.references import parse_reference

DIGEST = "sha256:" + "ab" * 32


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("debian", ("debian", "docker.io", "library/debian", None, None)),
        ("debian:12-slim", ("debian", "docker.io", "library/debian", "12-slim", None)),
        (f"debian:12@{DIGEST}", ("debian", "docker.io", "library/debian", "12", DIGEST)),
        (f"team/tf@{DIGEST}", ("team/tf", "docker.io", "team/tf", None, DIGEST)),
        ("index.docker.io/debian", ("index.docker.io/debian", "docker.io", "library/debian", None, None)),
        ("localhost:5000", ("localhost", "docker.io", "library/localhost", "5000", None)),
        ("localhost/tf", ("localhost/tf", "localhost", "tf", None, None)),
        ("host:5000/a/b__c", ("host:5000/a/b__c", "host:5000", "a/b__c", None, None)),
        ("[::1]:5000/tf:v1", ("[::1]:5000/tf", "[::1]:5000", "tf", "v1", None)),
    ],
)
def test_a_reference_is_read_by_dockers_rules(text, expected):
    found = parse_reference(text)
    assert (found.repository, found.server, found.path, found.tag, found.digest) == expected


def test_docker_hub_answers_at_another_address_than_its_name():
    assert parse_reference("debian").address == "registry-1.docker.io"
    assert parse_reference("host:5000/tf").address == "host:5000"


@pytest.mark.parametrize(
    "text",
    ["", "Debian", "tf:", "tf:-x", "tf@sha256:ab", "a.io/", "a.io/../b", "-a.io/b", "a.io:x/b", "a b", "a" * 256],
)
def test_a_bad_reference_is_refused(text):
    with pytest.raises(InputError, match="is not the name of an image"):
        parse_reference(text)


@pytest.mark.parametrize("text", ["https://ann:hunter2@a.io/tf", "ann:hunter2@a.io/tf"])
def test_a_password_in_a_reference_is_not_repeated(text):
    with pytest.raises(InputError) as caught:
        parse_reference(text)
    assert "hunter2" not in caught.value.message
