"""Making text fit to be shared: no home folder, and nothing that looks like a password or a token."""

import re
from pathlib import Path

from builder.model.redaction import REMOVED, plain, without_credentials

_HOME = re.compile(r"(?:/mnt/[a-z])?/(?:home|Users)/[^/\s]+|[A-Za-z]:\\+Users\\+[^\\\n]+")
_TOKEN = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|pypi-|AKIA|AIza|eyJ)[\w.-]{12,}"
    r"|(?i:(?<=bearer )[\w.~+/=-]{8,})"
)
_NAMED_SECRET = re.compile(
    r"(?i)((?:token|secret|passw(?:or)?d|api[_-]?key|access[_-]?key|signature)['\"]?(?:=|: )['\"]?)[^\s'\"&,]+"
)
_SECRET_OPTION = re.compile(r"(?i)(--[\w-]*(?:token|secret|password|key) +)[^\s-]\S*")


def scrubbed(text: str) -> str:
    home = str(Path.home())
    if len(home) > 1:  # In a container, the home folder may be the root.
        text = re.sub(re.escape(home) + r"\b", "~", text)
    text = _HOME.sub("~", text)
    text = _NAMED_SECRET.sub(rf"\1{REMOVED}", text)
    text = _SECRET_OPTION.sub(rf"\1{REMOVED}", text)
    text = without_credentials(text)
    text = _TOKEN.sub(REMOVED, text)
    return plain(text)
