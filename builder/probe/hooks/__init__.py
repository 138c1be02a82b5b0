"""Watching the script from inside its own process."""
