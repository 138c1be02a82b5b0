"""`envbuild doctor` checks this machine."""

from dataclasses import dataclass

from builder.doctor.checks import checks_of
from builder.doctor.examine import examine
from builder.doctor.machine import Machine
from builder.image.plan import DEFAULT_BASE
from builder.model.diagnosis import Check
from builder.store.store import Store
from builder.system import progress


@dataclass(frozen=True)
class Examined:
    machine: Machine
    checks: list[Check]


def doctor(base_image: str | None) -> Examined:
    with progress.working("Examining this machine"):
        machine = examine(Store().root, base_image or DEFAULT_BASE)
    return Examined(machine, checks_of(machine))
