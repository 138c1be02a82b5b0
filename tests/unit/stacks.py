"""Stacks of a project in /project, written briefly."""

from builder.model.trial import Location
from builder.runtime.facts import Frame


def locate(file, line):
    return Location(file.removeprefix("/project/"), line) if file.startswith("/project/") else None


def own(line, file="train.py", function="<module>"):
    return Frame(f"/project/{file}", line, function)


def library(file, function="call"):
    return Frame(f"/venv/lib/python3.11/site-packages/{file}", 100, function)


def standard(file):
    return Frame(f"/python/lib/python3.11/{file}", 100, "wait")
