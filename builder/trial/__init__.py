"""One watched run, and what it did."""
