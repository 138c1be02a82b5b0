"""Running as a process of this machine, in an environment from the store or in an unpacked image."""
