"""Answers in place of pip inside an environment. It lists the packages, and refuses to change them.

An environment's files are shared with others in the store, and without this the machine's own pip would answer.
"""

import glob
import os
import sys
import sysconfig
from typing import List, Tuple

REFUSAL = """envbuild: this environment is locked, so its packages cannot be changed from inside.
Add one for a command with `envbuild exec --with PACKAGE -- ...`, or for good in the project's requirements."""


def installed() -> List[Tuple[str, str]]:
    packages = []
    for folder in glob.glob(os.path.join(glob.escape(sysconfig.get_paths()["purelib"]), "*.dist-info")):
        name, _, version = os.path.splitext(os.path.basename(folder))[0].rpartition("-")
        packages.append((name.lower().replace("_", "-"), version))
    return sorted(packages)


def main(arguments: List[str]) -> int:
    words = [word for word in arguments if not word.startswith("-")]
    action = words[0] if words else None
    if action == "freeze" or (action == "list" and "--format=freeze" in arguments):
        lines = [name + "==" + version for name, version in installed()]
    elif action in ("list", "show"):
        asked = [word.lower().replace("_", "-") for word in words[1:]] if action == "show" else []
        lines = [name.ljust(33) + version for name, version in installed() if name in asked or not asked]
    else:
        print(REFUSAL, file=sys.stderr)
        return 1
    sys.stdout.write("".join(line + "\n" for line in lines))  # It is one write, so that `| head` breaks no pipe.
    return 0


# Where the lock holds the real pip, its command imports this module in its place.
if __name__ == "__main__" or os.path.basename(sys.argv[0]).rstrip("0123456789.") == "pip":
    sys.exit(main(sys.argv[1:]))
raise ModuleNotFoundError("No module named " + repr(__name__), name=__name__)
