"""A graphics card: the one in this machine, or the one that a lock is made for."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: int | None
    """The architecture as a number, such as 86 for sm_86, or None for a card that CUDA does not run on."""
    driver: str | None = None
    windows_driver: bool = False
    driver_cuda: str | None = None
    """The newest CUDA that the driver supports, if the driver was asked."""
    count: int = 1
    """How many cards of this model are visible. `doctor --json` gives it."""
    devices: tuple[str, ...] = ()
    """What CUDA_VISIBLE_DEVICES calls each visible card of this model, if the driver was asked."""

    optional_fields: ClassVar = ("windows_driver", "driver_cuda", "count", "devices")

    def as_target(self) -> "Gpu":
        """Returns as much of the card as a lock records, which leaves out what is true of one machine only."""
        return Gpu(self.name, self.capability, self.driver)

    def __str__(self) -> str:
        architecture = f"sm_{self.capability}"
        if not self.capability or self.name == architecture:
            return self.name
        return f"{self.name} ({architecture})"
