"""report.md, to paste into a bug report, and report.html, one file that needs no network."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from builder import __version__, resources
from builder.diagnose.logs import plain
from builder.lab.laboratory import Finished
from builder.lock.settings import without_credentials
from builder.redaction import without_values
from builder.report.answer import Answer, difference
from builder.versions import numbers

LOG_CHARACTERS = 20_000
_HOME = re.compile(r"(?:/mnt/[a-z])?/(?:home|Users)/[^/\s]+|[A-Za-z]:\\+Users\\+[^\\\n]+")
_TOKEN = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|pypi-|AKIA|AIza|eyJ)[\w.-]{12,}"
    r"|(?i:(?<=bearer )[\w.~+/=-]{8,})"
)
_NAMED_SECRET = re.compile(
    r"(?i)((?:token|secret|passw(?:or)?d|api[_-]?key|access[_-]?key|signature)['\"]?(?:=|: )['\"]?)[^\s'\"&,]+"
)
_SECRET_OPTION = re.compile(r"(?i)(--[\w-]*(?:token|secret|password|key) +)[^\s-]\S*")


def render_reports(answer: Answer, *, secrets: Mapping[str, str]) -> dict[str, str]:
    """`secrets` are the variables that the user passed. The trials' messages are free of their values already."""
    values = list(secrets.values())
    answer = replace(
        answer,
        command=without_values(answer.command, values),
        exec_command=without_values(answer.exec_command, values),
    )

    def scrub(value: Any) -> Any:
        return scrubbed(value) if type(value) is str else value

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.folder("templates")),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        finalize=scrub,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"fenced": _fenced, "prose": _prose, "log": partial(_log, values), "curve": _curve}
    fixed = answer.verdict.recommended
    fields = {
        "answer": answer,
        "version": __version__,
        "ladders": _ladders(answer),
        "changes": answer.origin.changes_to(fixed) if fixed else {},
        "difference": lambda finished: difference(answer.origin, finished, shown=("keras", "numpy")),
        "failure": next((f for f in answer.trials if f.environment == answer.origin and not f.trial.passed), None),
    }
    return {name: environment.get_template(f"{name}.j2").render(fields) for name in ("report.md", "report.html")}


def scrubbed(text: str) -> str:
    home = str(Path.home())
    text = _HOME.sub("~", re.sub(re.escape(home) + r"\b", "~", text) if len(home) > 1 else text)
    text = _SECRET_OPTION.sub(r"\1[removed]", _NAMED_SECRET.sub(r"\1[removed]", text))
    return plain(_TOKEN.sub("[removed]", without_credentials(text)))


def _ladders(answer: Answer) -> dict[str, dict[str, list[Finished]]]:
    """For TensorFlow and each culprit, the script's trials by version."""
    ladders: dict[str, dict[str, list[Finished]]] = {}
    scripts = [f for f in answer.trials if f.entry.purpose not in ("cpu", "benchmark")]
    for axis in dict.fromkeys([*(culprit.package for culprit in answer.verdict.culprits), answer.origin.core]):
        rungs: dict[str, list[Finished]] = {}
        for finished in sorted(scripts, key=lambda f: numbers(f.environment.axes.get(axis, ""))):
            rungs.setdefault(finished.environment.axes.get(axis, "absent"), []).append(finished)
        if len(rungs) > 1 or not ladders:
            ladders[axis] = rungs
    return ladders


def _log(secrets: Sequence[str], finished: Finished, characters: int = LOG_CHARACTERS) -> str:
    path = finished.folder / "output.log"
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    text = without_values(text, secrets)
    return text if len(text) <= characters else "…\n" + text[-characters:].partition("\n")[2]


def _curve(times: Sequence[float]) -> str:
    """Points of a line in a 600 by 60 box."""
    highest = max(times) or 1
    return " ".join(f"{600 * n / (len(times) - 1):.1f},{58 - 56 * t / highest:.1f}" for n, t in enumerate(times))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text.strip()}\n{fence}"


def _prose(text: str) -> str:
    """A script's words must not turn into Markdown, HTML, a table's edge or a mention."""
    return re.sub(r"([\\`*_<>\[\]|#@!&])", r"\\\1", " ".join(scrubbed(text).split()))
