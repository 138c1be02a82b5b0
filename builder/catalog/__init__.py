"""Typed access to the tables in `envs/`: releases, CUDA stacks, GPUs, packages and rewrites."""
