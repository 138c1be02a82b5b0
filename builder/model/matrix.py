"""What a matrix is made of: the images that one `publish` makes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """One image of a matrix. envbuild chooses each version that is not given."""

    tensorflow: str
    gpu: str
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
