"""Checking a machine: `examine` records it, and `checks` judges the record."""
