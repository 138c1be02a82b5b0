"""From logs and errors to causes, for `explain`, `run` and `bisect` alike.

The rules are in envs/rules.yaml, and the causes that they name are in envs/causes.yaml.
"""
