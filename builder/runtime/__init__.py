"""Starting a command in a lock's environment: on this machine, in Docker, or on a Ray cluster."""
