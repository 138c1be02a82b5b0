"""The machine that envbuild runs on: its files, its processes, its Docker engine and its GPU."""
