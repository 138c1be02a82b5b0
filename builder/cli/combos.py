"""`envbuild combos`: prints the known-good combinations, and advice for the GPU."""

from builder.catalog.gpus import Support
from builder.cli.given import Given, gpu_options
from builder.cli.output import say, say_json, say_table
from builder.commands.combos import ListedCombination, Listing, combos
from builder.model.formats.combinations import EvidenceLevel
from builder.model.framework import default_framework

_EVIDENCE_IN_WORDS = {
    EvidenceLevel.TESTED_TABLE: "TensorFlow's tested table",
    EvidenceLevel.VERIFIED: "checked by verify",
    EvidenceLevel.TRAINED: "trained on a GPU",
    EvidenceLevel.UNVERIFIED: "unverified",
}


def combos_command(given: Given) -> int:
    listing = combos(gpu_options(given))
    if given["as_json"]:
        say_json(_as_json(listing))
        return 0
    if not listing.gpu or listing.gpu.capability:  # For a card without CUDA, every row would say the same.
        _say_table(listing)
        say()
    say(_advice(listing))
    return 0


def _as_json(listing: Listing) -> dict[str, object]:
    gpu = listing.gpu
    return {
        "gpu": {"name": gpu.name, "capability": gpu.capability} if gpu else None,
        "combinations": [_row_as_json(row) for row in listing.rows],
        "advice": _advice(listing),
    }


def _row_as_json(row: ListedCombination) -> dict[str, object]:
    return {
        "tensorflow": row.tensorflow,
        "python": row.combination.python,
        "cuda": row.combination.cuda,
        "cudnn": row.combination.cudnn,
        "lowest_driver": row.lowest_driver,
        "evidence": row.combination.evidence.value,
        "support": row.suitability.support.value if row.suitability else None,
        "reason": str(row.suitability) if row.suitability else None,
    }


def _say_table(listing: Listing) -> None:
    header = ["tensorflow", "python", "cuda", "cudnn", "lowest driver", "evidence"]
    if listing.gpu:
        header.extend(["support", "reason"])
    table = [header]
    for row in listing.rows:
        combination = row.combination
        cells = [row.tensorflow, combination.python, combination.cuda, combination.cudnn, row.lowest_driver]
        cells.append(_EVIDENCE_IN_WORDS[combination.evidence])
        if row.suitability:
            cells.extend([row.suitability.support.value, str(row.suitability)])
        table.append(cells)
    say_table(table)


def _advice(listing: Listing) -> str:
    gpu = listing.gpu
    if not gpu:
        return 'No GPU is the target. Name one, as in --gpu "rtx 3070ti", to see what it can run.'
    if not gpu.capability:
        directml = default_framework().directml
        assert directml
        return (
            f"{gpu} does not run CUDA. Under WSL2, AMD and Intel cards get {directml.build} {directml.version} "
            "with the DirectML plugin (unverified, and no longer developed). Anywhere else, envbuild trains on the CPU."
        )
    if native := listing.newest_tensorflow(Support.NATIVE):
        return f"For {gpu}, envbuild takes TensorFlow {native} unless told otherwise."
    if portable := listing.newest_tensorflow(Support.PTX):
        return (
            f"No released wheel has native code for {gpu}. TensorFlow {portable} compiles from PTX, and may fail. "
            "If it does, use --gpu none, or a TensorFlow that was built for the card."
        )
    return f"No combination runs on {gpu} with this driver. Update the driver, or use --gpu none."
