"""From pins to a Lock: every file of an environment by name and SHA-256, with no index's address."""
