"""Checking a machine: examine.py records it, and checks.py judges the record."""
