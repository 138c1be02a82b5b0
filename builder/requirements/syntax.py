"""Parsing one requirement or one range of versions, as people write them."""

import re

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from builder.model.errors import InputError
from builder.redaction import url_variables
from builder.requirements import markers

LONGEST_QUOTE = 80
"""An error message quotes at most this much of a line."""


def parse_requirement(text: str, where: str) -> Requirement:
    """Returns the requirement with its name in the standard spelling, and with a variable for each secret.

    `where` names the place in error messages.
    """
    try:
        requirement = Requirement(_without_stray_wildcards(text))
        markers.applies(requirement.marker, markers.newest_python())  # Some markers parse and cannot be judged.
    except (InvalidRequirement, UndefinedComparison, UndefinedEnvironmentName, KeyError, RecursionError):
        quote = url_variables.without_secrets(text)[:LONGEST_QUOTE]
        raise InputError(f"{where}: {quote!r} is not a requirement.", _how_to_write(text)) from None
    if requirement.url:
        requirement.url = url_variables.hidden(requirement.url)
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def parse_range(text: str, where: str) -> SpecifierSet:
    try:
        return SpecifierSet(_without_stray_wildcards(text))
    except InvalidSpecifier:
        raise InputError(f"{where}: {text!r} is not a range of versions.", "Write it as >=1.2,<2.") from None


def _how_to_write(text: str) -> str:
    if "\N{REPLACEMENT CHARACTER}" in text:
        return "It has a character that is not UTF-8. Type the line again, or save the file as UTF-8."
    with_double_equals = re.sub(r"^([\w.-]+)\s*=\s*(\d)", r"\1==\2", text)
    if with_double_equals != text:
        return f"Write it as {with_double_equals}."
    return "Write it as name==version, or start the line with #."


def _without_stray_wildcards(text: str) -> str:
    """Turns `>=3.6.*` into `>=3.6`. Older versions of pip read it so, and many projects still write it."""
    return re.sub(r"([<>]=?\s*\d[\d.]*)\.\*", r"\1", text)
