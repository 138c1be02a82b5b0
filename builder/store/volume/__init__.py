"""A store in a volume of the Docker engine, for an engine that cannot see this machine's files."""
