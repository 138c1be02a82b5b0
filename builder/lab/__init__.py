"""The real world of a search: the locks that it can ask for, the trials that it runs, and their log."""
