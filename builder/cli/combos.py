"""`envbuild combos`"""

from typing import Any

from builder.catalog import stacks
from builder.catalog.combinations import EVIDENCE, Combination, Combinations, directml
from builder.catalog.gpus import Gpu
from builder.catalog.releases import find_release
from builder.catalog.suitability import Support, suitability
from builder.cli.options import Options
from builder.cli.output import say, say_json, say_table
from builder.cli.target import named_gpu


def combos(options: Options) -> int:
    gpu = named_gpu(options)
    rows = [_described(combination, gpu) for combination in Combinations(options.combinations).all()]
    advice = _advice(gpu, rows)
    if options.as_json:
        say_json(
            {"gpu": gpu and {"name": gpu.name, "capability": gpu.capability}, "combinations": rows, "advice": advice}
        )
        return 0
    columns = [
        "tensorflow",
        "python",
        "cuda",
        "cudnn",
        "lowest_driver",
        "evidence",
        *(["support", "reason"] if gpu else []),
    ]
    if not gpu or gpu.capability:
        shown = [row | {"evidence": EVIDENCE[row["evidence"]]} for row in rows]
        say_table([[name.replace("_", " ") for name in columns], *([row[name] for name in columns] for row in shown)])
        say()
    say(advice)
    return 0


def _described(combination: Combination, gpu: Gpu | None) -> dict[str, Any]:
    fit = suitability(combination, gpu) if gpu else None
    return {
        "tensorflow": find_release(combination.minor).version,
        "python": combination.python,
        "cuda": combination.cuda,
        "cudnn": combination.cudnn,
        "lowest_driver": stacks.lowest_driver(combination.cuda, windows=bool(gpu and gpu.windows_driver)),
        "evidence": combination.evidence,
        "support": fit and fit.support.value,
        "reason": fit and fit.reason,
    }


def _advice(gpu: Gpu | None, rows: list[dict[str, Any]]) -> str:
    if not gpu:
        return 'No GPU is the target. Name one, as in --gpu "rtx 3070ti", to see what it can run.'
    if not gpu.capability:
        return (
            f"{gpu} does not run CUDA. Under WSL2, AMD and Intel cards get tensorflow-cpu {directml()[0]} with the "
            "DirectML plugin (unverified, and no longer developed). Anywhere else, envbuild trains on the CPU."
        )
    newest = {row["support"]: row["tensorflow"] for row in rows}
    if native := newest.get(Support.NATIVE.value):
        return f"For {gpu}, envbuild takes TensorFlow {native} unless told otherwise."
    if portable := newest.get(Support.PTX.value):
        return f"No released wheel has native code for {gpu}. TensorFlow {portable} compiles from PTX, and may fail."
    return f"No combination runs on {gpu} with this driver. Update the driver, or use --gpu none."
