"""One module for each of envbuild's jobs. A command takes options, returns a value, and prints nothing."""
