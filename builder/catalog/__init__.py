"""What `envs/` knows: TensorFlow releases, CUDA stacks, GPUs, and which suit each other."""
