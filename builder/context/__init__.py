"""What commands share: the project, the environment to start from, its runtime, and the last answer."""
