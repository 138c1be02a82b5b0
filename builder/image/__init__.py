"""From a Lock to a Dockerfile, an image and a registry."""
