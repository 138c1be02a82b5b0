"""Where the store is on this machine."""

import os
from pathlib import Path

import platformdirs


def store_folder(parent: Path | None = None) -> Path:
    """It is always a folder of our own: pruning must never meet the user's files, whatever the variable names."""
    chosen = parent or os.environ.get("ENVBUILD_CACHE_DIR") or platformdirs.user_cache_path("envbuild", appauthor=False)
    return Path(chosen).expanduser().resolve() / "store-1"
