"""From a lock to an image: its plan, its Dockerfile, its layers, and putting it into an engine or an archive."""
