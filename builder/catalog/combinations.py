"""Known-good combinations: ours, and those that the user adds from a file."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from builder.catalog import cuda_stacks
from builder.catalog.releases import Release
from builder.model.errors import InputError
from builder.model.versions import minor, numbers
from builder.system import resources
from builder.system.files import read_yaml

EVIDENCE = {
    "tested-table": "TensorFlow's tested table",
    "verified": "checked by verify",
    "trained": "trained on a GPU",
    "unverified": "unverified",
}


@dataclass(frozen=True)
class Combination:
    minor: str
    python: str
    cuda: str
    cudnn: str
    built_for: tuple[str, str]
    """The CUDA and the lowest cuDNN that the wheel was compiled against."""
    evidence: str
    native: tuple[int, ...] = ()
    partly: int | None = None
    """The architecture for which only some kernels are native."""
    ptx: int | None = None
    constraints: tuple[str, ...] = ()

    def python_for(self, release: Release, preferred: str | None = None) -> str:
        return next(p for p in (preferred, self.python, *release.pythons[::-1]) if p and release.supports(p))


class Combinations:
    def __init__(self, users_file: Path | None = None) -> None:
        rows = resources.table("combinations")["combinations"]
        self._by_minor = {name: Combination(minor=name, **_fields(row)) for name, row in rows.items()}
        if users_file:
            self._add_from(users_file)

    def all(self) -> list[Combination]:
        return sorted(self._by_minor.values(), key=lambda combination: numbers(combination.minor))

    def of(self, tensorflow: str) -> Combination:
        """A minor newer than the catalogue borrows the newest combination, with none of its evidence."""
        name = minor(tensorflow)
        return self._by_minor.get(name) or replace(self.all()[-1], minor=name, evidence="unverified", constraints=())

    def _add_from(self, path: Path) -> None:
        from packaging.requirements import Requirement  # Slow to import, and `explain` has no use for it.

        hint = "Write it as `combinations: {2.15: {cuda: 12.3, cudnn: 8.9}}`; docs/gpus.md lists the fields."
        document = read_yaml(path)
        rows = document.get("combinations") if isinstance(document, dict) else None
        if not isinstance(rows, dict):
            raise InputError(f"{path} has no `combinations` mapping.", hint)
        for name, row in rows.items():
            try:
                added = replace(self.of(name), **_fields({"evidence": "unverified", **row}))
                added = replace(added, constraints=tuple(str(Requirement(line)) for line in added.constraints))
                cuda_stacks.toolkit(added.cuda)
                cuda_stacks.cudnn(added.cudnn, added.cuda)
            except (TypeError, ValueError, InputError) as error:
                raise InputError(f"{path}: combination {name} is not valid: {error}", hint) from None
            self._by_minor[added.minor] = added


@cache
def companions() -> frozenset[str]:
    return frozenset(resources.table("combinations")["companions"])


def directml() -> tuple[str, str]:
    """The TensorFlow version and the plugin's requirement."""
    row = resources.table("combinations")["directml"]
    return row["tensorflow"], row["plugin"]


def _fields(row: dict[str, Any]) -> dict[str, Any]:
    if row["evidence"] not in EVIDENCE:
        raise ValueError(f"evidence must be one of {', '.join(EVIDENCE)}")
    readers: dict[str, Any] = {
        "built_for": tuple,
        "native": lambda values: tuple(map(int, values)),
        "partly": int,
        "ptx": int,
        "constraints": tuple,
    }
    return {name: readers.get(name, str)(value) for name, value in row.items()}
