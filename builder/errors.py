"""The errors that users see. Each names its cause and the next step; the CLI prints them."""


class EnvbuildError(Exception):
    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message


class InputError(EnvbuildError):
    """Bad usage or a bad input file."""

    exit_code = 2


class Unbuildable(InputError):
    """These versions cannot be installed together. A search skips them."""


class Fault(EnvbuildError):
    """The engine, the network or the disk failed. This says nothing about the script, so it is never a verdict."""

    exit_code = 4
