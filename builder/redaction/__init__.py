"""Keeping secrets out of what is shown and stored: in text, in environment variables and in addresses."""
