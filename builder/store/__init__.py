"""The store: installed environments, the leases that keep them, and the disk budget."""
