"""Counts how often each source's first proposal helps, for envs/chances.yaml.

    python scripts/count_chances.py RECORDS bisect train.py ...    runs that command, and adds its proposals to RECORDS
    python scripts/count_chances.py RECORDS                        writes the counts of RECORDS into the table

A chance assumes that some version helps, so only a search that ends well is recorded. One that is replayed from its
trial log counts as it did when it ran.
"""

import io
import logging
import re
import sys
from collections import Counter
from pathlib import Path

from builder.cli.main_group import envbuild
from builder.resources import folder
from builder.search.repair import best_first
from builder.search.repair.chances import FailureKind

_ROW = re.compile(r"^  ([a-z-]+): +\[\[.*", re.MULTILINE)
_CELL = re.compile(r"\[([\d.]+), \d+, \d+\]")


def record(records: Path, arguments: list[str]) -> None:
    logger = logging.getLogger(best_first.__name__)
    logger.setLevel(logging.DEBUG)
    proposals = io.StringIO()
    logger.addHandler(logging.StreamHandler(proposals))
    sys.argv = ["envbuild", *arguments]
    code = envbuild.main(standalone_mode=False)
    if not code:
        with records.open("a") as file:
            file.write(proposals.getvalue())
    sys.exit(code)


def write_counts(records: Path) -> None:
    counts = Counter(tuple(line.split()) for line in records.read_text().splitlines())

    def counted(row: re.Match[str]) -> str:
        source = row[1]
        cells = []
        for kind, estimate in zip(FailureKind, _CELL.findall(row[0]), strict=True):
            helped = counts[source, kind.name, "True"]
            cells.append(f"[{estimate}, {helped}, {helped + counts[source, kind.name, 'False']}],".ljust(15))
        return f"  {source + ':':21}[{' '.join(cells).rstrip(', ')}]"

    table = folder("envs") / "chances.yaml"
    table.write_text(_ROW.sub(counted, table.read_text()))


if __name__ == "__main__":
    records, *arguments = sys.argv[1:]
    if arguments:
        record(Path(records), arguments)
    else:
        write_counts(Path(records))
