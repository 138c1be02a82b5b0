"""Recognising the files that hold credentials, by their names and by their content."""

import codecs
import json
import re
from collections.abc import Iterable

from builder.redaction.text import QUERY_TOKEN

CREDENTIALS = "credentials"
PRIVATE_KEY = "a private key"
SECRET_ADDRESS = "an address with a password or a token"


def _ends_of_paths(globs: str) -> re.Pattern[str]:
    """Returns a pattern for the paths that end in one of these. A * stays within one name."""
    choices = [re.escape(glob).replace(r"\*", "[^/]*") for glob in globs.split()]
    return re.compile(rf"(?:^|/)(?:{'|'.join(choices)})\Z", re.IGNORECASE)


_FOLDERS = _ends_of_paths(
    """
    .git .hg .svn .bzr .ssh .gnupg .password-store .secrets .env*
    .aws .azure .oci .kube .kaggle .gsutil .terraform .config/gcloud .config/gh .config/rclone
    """
)
_FILES = _ends_of_paths(
    """
    .git .git-credentials .env* *.env *.env.local *.env.bak .flaskenv .secrets
    .netrc _netrc .pypirc .npmrc .yarnrc .pgpass .my.cnf .htpasswd .vault-token .*_history
    .boto .s3cfg .passwd-s3fs rclone.conf .databrickscfg .comet.config .dvc/config.local kaggle.json
    .huggingface/token huggingface/token huggingface/stored_tokens pypoetry/auth.toml
    .dockercfg .docker/config.json containers/auth.json kubeconfig *.kubeconfig *.tfstate *.tfstate.backup .terraformrc
    credentials .credentials credentials.json credentials.toml credentials.yaml credentials.yml credentials.ini
    application_default_credentials.json client_secret*.json *_accesskeys.csv
    secrets.json secrets.toml secrets.yaml secrets.yml
    id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk *.key *.ppk *.p12 *.pfx *.jks *.keystore *.kdbx
    """
)
_PACKAGE_SETTINGS = _ends_of_paths(
    """
    *requirements*.txt *requirements*.in *constraints*.txt requirements/*.txt requirements/*.in *.pip
    pip.conf pip.ini uv.toml pdm.toml poetry.toml pixi.toml pyproject.toml pylock*.toml setup.cfg tox.ini
    .pydistutils.cfg Pipfile *.lock *environment*.yml *environment*.yaml conda*.yml conda*.yaml *condarc .mambarc
    .gitmodules .gitconfig .git/config .dvc/config
    """
)

_OVERLAP = 4096
"""How many bytes of the previous piece are searched together with each piece. No match is that long."""
_KEY_HEADER = rb"----[- ]BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[- ]----"
_KEY_AT_START = re.compile(
    rb"\s*%b|PuTTY-User-Key-File-\d|SSH PRIVATE KEY FILE FORMAT" % _KEY_HEADER
    # In DER, a sequence starts with its version: that of PKCS #1 and #8, of an elliptic key, and of PKCS #12.
    + rb"|\x30(?:\x82..|\x81?.)\x02\x01(?:\x00\x02[\x81\x82]|\x00\x30.\x06|\x01\x04[\x20\x30\x42]|\x03\x30\x82..\x06)",
    re.DOTALL,
)
# Code that handles keys names their headers too, so further down in a file the key itself must follow.
_KEYS_ANYWHERE = (
    re.compile(rb"%b(?:(?!----).){0,300}?[A-Za-z0-9+/]{40}" % _KEY_HEADER, re.DOTALL),
    re.compile(rb"-----\r?\n\s{0,9}%b" % _KEY_HEADER),
    re.compile(rb"PuTTY-User-Key-File-\d: [\w@.-]{1,60}(?:\s|\\[rn]){1,40}Encryption: "),
    re.compile(rb"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
    re.compile(rb"client-key-data: [A-Za-z0-9+/]{40}"),
)
_AWS_PROFILE = re.compile(rb"(?m)^aws_secret_access_key ?= ?[A-Za-z0-9+/]{40}\s*$")
_JSON_LOGINS = (
    ("client_email", "private_key"),
    ("client_id", "client_secret"),
    ("client_id", "refresh_token"),
    ("access_token", "refresh_token"),
    ("clientId", "clientSecret"),
    ("appId", "password"),
    ("AccessKeyId", "SecretAccessKey"),
    ("username", "key"),
)
"""Pairs of fields. A JSON object that has the first, and a secret in the second, is a login for a cloud service."""
_LARGEST_LOGIN = 2**16

_ADDRESS = re.compile(r"://[^\s\"'`]{1,2000}")
_USER = re.compile(r"://([^/]+)@")
_CONDA_TOKEN = re.compile(r"/t/(?=\w\w-|[\w-]{20})([^/]+)")
_VARIABLE = re.compile(r"\$[{(A-Z_]|\{.*\}|<.*>|%s$|%\(|%[A-Z_]{3,}%|^\*+$|^\.+$")
_PUBLIC_USERS = ("git", "hg", "aws", "__token__", "oauth2accesstoken", "VssSessionToken")
_EXAMPLE = re.compile(r"(?:(?:your|my|api|access)[_-]?)*(?:user(?:name)?|pass(?:word)?|pwd|token|key|x+)", re.I)
_INSTALLS = re.compile(
    r"(?i)index[-_]url|find[-_]links|(?:pip|uv)_\w*index|pip3? +install|(?:git|hg)\+|git clone|\.whl|conda\.\w+\."
    r"|^\s*-[ifer] |[\w\]] @ \w+://"
)
_PIN = re.compile(r"(?m)^[\w.\[\],-]{1,100}[=>~]=\d")


def is_credential_folder(name: str) -> bool:
    """Tells whether a folder is known to hold credentials. `name` is its path in the project, with forward slashes."""
    return bool(_FOLDERS.search(name))


def is_credential_file(name: str) -> bool:
    return bool(_FILES.search(name))


def secret_in(name: str, pieces: Iterable[bytes]) -> str | None:
    """Returns what kind of secret a file's content holds, if any. It reads all the pieces, unless it finds one."""
    lists_packages = bool(_PACKAGE_SETTINGS.search(name))
    is_utf16_or_32 = False
    window = b""
    for number, piece in enumerate(pieces):
        is_first = number == 0
        if is_first:
            is_utf16_or_32 = json.detect_encoding(piece).startswith(("utf-16", "utf-32")) and not _KEY_AT_START.match(
                piece
            )
            piece = piece.removeprefix(codecs.BOM_UTF8)
        if is_utf16_or_32:  # All that is looked for is ASCII.
            piece = piece.translate(None, b"\0\xfe\xff")
        window = window[-_OVERLAP:] + piece
        if is_first and (_is_json_login(window) or _is_aws_profile(window)):
            return CREDENTIALS
        if (is_first and _KEY_AT_START.match(window)) or any(key.search(window) for key in _KEYS_ANYWHERE):
            return PRIVATE_KEY
        # A data set can list millions of addresses, so only the start of other files is searched for those.
        if (is_first or lists_packages) and b"://" in window:
            text = window.decode("latin-1")
            if _has_secret_address(text, lists_packages=lists_packages or _is_pin_list(name, text)):
                return SECRET_ADDRESS
    return None


def _is_aws_profile(content: bytes) -> bool:
    return b"aws_secret_access_key" in content and bool(_AWS_PROFILE.search(content))


def _is_json_login(content: bytes) -> bool:
    if len(content) > _LARGEST_LOGIN or not content.lstrip().startswith(b"{"):
        return False
    logins = []

    def look_at(fields: dict[str, object]) -> dict[str, object]:
        if any(name in fields and _may_be_secret(fields.get(secret)) for name, secret in _JSON_LOGINS):
            logins.append(fields)
        if fields.get("type") == "service_account" and fields.get("private_key"):
            logins.append(fields)
        if isinstance(fields.get("auths"), dict) and b'"auth"' in content:  # Docker's logins.
            logins.append(fields)
        return fields

    try:
        json.loads(content, object_hook=look_at, strict=False)
    except (ValueError, RecursionError):
        return False
    return bool(logins)


def _may_be_secret(value: object) -> bool:
    """Tells whether a field's value looks like a secret. A vocabulary or a translation has numbers or words there."""
    return isinstance(value, str) and len(value) >= 8 and " " not in value and not _VARIABLE.search(value)


def _is_pin_list(name: str, text: str) -> bool:
    return name.endswith((".txt", ".in")) and bool(_PIN.search(text))


def _has_secret_address(text: str, *, lists_packages: bool) -> bool:
    """Tells whether the text has an address with a password or a token.

    In a file that does not list packages, only an address to install from counts, and no example in a manual.
    """
    for address in _ADDRESS.finditer(text):
        secrets = _secrets_in_address(address[0])
        if secrets and lists_packages:
            return True
        if any(not _EXAMPLE.fullmatch(secret) for secret in secrets):
            before = text[max(0, address.start() - 200) : address.start()].rpartition("\n")[2]
            if _INSTALLS.search(before + address[0]):
                return True
    return False


def _secrets_in_address(address: str) -> list[str]:
    found = [token for _, token in QUERY_TOKEN.findall(address)] + _CONDA_TOKEN.findall(address)
    if login := _USER.match(address):
        user, _, password = login[1].partition(":")
        if password not in ("", "x-oauth-basic"):
            found.append(password)
        elif user not in _PUBLIC_USERS:  # A token may stand in the user's place.
            found.append(user)
    return [secret for secret in found if not _VARIABLE.search(secret)]
