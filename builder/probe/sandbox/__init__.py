"""Isolating a command: in a mount namespace, or under Landlock and seccomp."""
