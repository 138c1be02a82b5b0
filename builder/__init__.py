"""envbuild. Its interface is the `envbuild` command and its JSON; no Python name here is public."""

__version__ = "0.2.0"
