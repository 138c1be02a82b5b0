"""Running in a Docker engine: one that shares our files, one that only mounts them, or one that cannot see them."""
