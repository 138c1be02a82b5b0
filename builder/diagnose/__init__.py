"""From evidence to causes, for `explain`, `run` and `bisect` alike. The rules are in envs/causes.yaml."""
