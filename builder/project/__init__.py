"""What the user brought: a script or a notebook, its data, and what it needs installed."""
