"""A client for image registries, which needs no Docker engine."""
