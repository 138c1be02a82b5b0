"""Watching the script from another process."""
