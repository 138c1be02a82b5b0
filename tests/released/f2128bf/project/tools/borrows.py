import sys

sys.path.insert(0, ".")

import reads  # noqa: F401
