"""Choosing which of the project's files go into an image that is built --with-code."""
