"""A verdict in words: for the terminal, as JSON, as Markdown and as a page."""
