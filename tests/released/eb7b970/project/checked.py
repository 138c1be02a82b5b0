import os
from pathlib import Path

print(Path(os.environ["TABLES"], "rows" + os.extsep + "csv").read_text())
