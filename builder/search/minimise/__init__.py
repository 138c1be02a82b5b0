"""Reducing a repair to the smallest change that trains, and to the culprit of each failure."""
