DATA = "missing.csv"
