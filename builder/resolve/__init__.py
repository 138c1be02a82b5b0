"""From a project's requirements to a lock, which names every file of an environment and its SHA-256."""
