"""The search's Lab in the real world: locks, a runtime and the trial log."""
