"""Applying the rewrites of envs/ to the user's code. It makes new contents for files, and writes none."""
