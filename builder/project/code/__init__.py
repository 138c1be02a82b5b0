"""Reading the user's Python code without running it: its imports, its training calls and its paths."""
