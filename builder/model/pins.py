"""The versions that the user gives as options, which win over the project's files."""

import datetime
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Pins:
    tensorflow: str | None = None
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    as_of: datetime.date | None = None
    """Whatever has no pin is resolved as of this day."""

    def __bool__(self) -> bool:
        return any([self.tensorflow, self.python, self.cuda, self.cudnn, self.as_of])
