"""Running a script once under watch, and judging what it did."""
