"""The real Lab behind a search: it locks candidates, runs and logs trials, and reads releases for forecasts."""
