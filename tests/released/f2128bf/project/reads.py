from pathlib import Path

Path("missing.csv").read_text()
