"""The errors that users see. Each names its cause and the next step, and the command line prints them."""

NETWORK_HINT = "Check the network, the proxy and your pip or uv index settings, then run the same command again."
DISK_HINT = "Free some space (`envbuild cache prune`) or set ENVBUILD_CACHE_DIR, then run the same command again."


class EnvbuildError(Exception):
    """An error that is shown to the user. `message` says what went wrong, and `hint` says what to do next."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message


class InputError(EnvbuildError):
    """The command was used wrongly, or an input file is bad."""

    exit_code = 2


class Unbuildable(InputError):
    """These versions cannot be installed together. A search skips them."""


class Fault(EnvbuildError):
    """The engine, the network or the disk failed. This says nothing about the script, so it is never a verdict."""

    exit_code = 4


class EngineFault(Fault):
    """The Docker engine failed. `summary` is envbuild's own short account, and `detail` is what the engine said."""

    def __init__(self, summary: str, hint: str, *, detail: str = "") -> None:
        message = f"{summary}: {detail}" if detail else f"{summary}."
        super().__init__(message, hint)
        self.summary = summary
        self.detail = detail
