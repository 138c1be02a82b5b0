"""Finding an environment that trains. proposers.py says what could be tried, and frontier.py in which order."""
