"""Thinning out the long lists of literals in a script, whose syntax tree would take 500 times the file's size."""

import re
from functools import lru_cache

_SHORTEST_RUN = 1000
_MOST_CODE = 1_000_000
"""It counts the characters outside strings, comments and such lists. Only generated code has more."""

# A string with an escape or a drive letter may be a Windows path, whose line is reported, so it stays.
_PLAIN_STRING = r"""(?:"(?!""|[A-Za-z]:/)[^"\\\n]*"|'(?!''|[A-Za-z]:/)[^'\\\n]*')"""
_LITERAL = rf"{_PLAIN_STRING}|[-+]?\.?[0-9][\w.]*|True\b|False\b|None\b"
_TOKEN = re.compile(rf"{_LITERAL}|\s+|.")
_SKIPPED = (
    r"#[^\n]*",
    r'"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*(?:"""|\\?\Z)',
    r"'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*(?:'''|\\?\Z)",
    r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?',
    r"'[^'\\\n]*(?:\\.[^'\\\n]*)*'?",
)
"""Comments and strings are matched whole, so that what they hold is never taken for code."""
# The engine keeps a record of each repetition, so a long run is taken in parts.
_RUN_OR_SKIPPED = re.compile("|".join([rf"(?P<run>,(?:{_LITERAL}|[\s,:()\[\]{{}}]){{1,50000}})", *_SKIPPED]), re.DOTALL)


@lru_cache(maxsize=1)
def without_literal_data(source: str) -> tuple[str, frozenset[str]]:
    """Returns the source without most items of its long lists of literals, and the strings among those items.

    All other code stays on its line. It raises ValueError if that is still too much to parse.
    """
    strings: set[str] = set()
    code_size = len(source)

    def thinned(found: re.Match[str]) -> str:
        nonlocal code_size
        if found["run"] and len(found[0]) < _SHORTEST_RUN:
            return found[0]
        code_size -= len(found[0])
        if not found["run"]:
            return found[0]
        tokens = _TOKEN.findall(found[0])
        strings.update(token[1:-1] for token in tokens if token[0] in "\"'")
        return _without_whole_items(tokens)

    without = _RUN_OR_SKIPPED.sub(thinned, source)
    if code_size > _MOST_CODE:
        raise ValueError("The file holds too much code to parse.")
    return without, frozenset(strings)


def _without_whole_items(tokens: list[str]) -> str:
    """Drops all that stands between two commas in the same brackets, except for the line ends."""
    kept: list[str] = []
    first_commas: list[int | None] = [None]
    for token in tokens:
        start = first_commas[-1]
        if token == "," and start is not None:
            kept[start] += "\n" * "".join(kept[start + 1 :]).count("\n")
            del kept[start + 1 :]
            continue
        if token == ",":
            first_commas[-1] = len(kept)
        elif token in "([{":
            first_commas.append(None)
        elif token in ")]}":
            first_commas = first_commas[:-1] or [None]
        kept.append(token)
    return "".join(kept)
