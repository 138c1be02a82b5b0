"""`envbuild combos` lists the known-good combinations, and how well each suits a GPU."""

from dataclasses import dataclass

from builder.catalog import cuda_stacks
from builder.catalog.combinations import Combinations
from builder.catalog.gpus import Suitability, Support, suitability
from builder.catalog.releases import find_release
from builder.context.gpu import named_gpu
from builder.model.formats.combinations import Combination
from builder.model.framework import default_framework
from builder.model.gpu import Gpu
from builder.model.options import GpuOptions


@dataclass(frozen=True, kw_only=True)
class ListedCombination:
    combination: Combination
    tensorflow: str
    """The last patch of the combination's minor."""
    lowest_driver: str
    suitability: Suitability | None
    """None if no GPU is the target."""


@dataclass(frozen=True)
class Listing:
    gpu: Gpu | None
    rows: list[ListedCombination]
    """The combinations, the oldest first."""

    def newest_tensorflow(self, support: Support) -> str | None:
        for row in reversed(self.rows):
            if row.suitability and row.suitability.support is support:
                return row.tensorflow
        return None


def combos(options: GpuOptions) -> Listing:
    gpu = named_gpu(options)
    on_windows = gpu is not None and gpu.windows_driver
    rows = []
    for combination in Combinations(default_framework(), options.combinations).all():
        row = ListedCombination(
            combination=combination,
            tensorflow=find_release(default_framework(), combination.minor).version,
            lowest_driver=cuda_stacks.lowest_driver(combination.cuda, windows=on_windows),
            suitability=suitability(combination, gpu) if gpu else None,
        )
        rows.append(row)
    return Listing(gpu, rows)
