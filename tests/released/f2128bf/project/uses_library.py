from pathlib import Path

import team_tools

Path(team_tools.DATA).read_text()
