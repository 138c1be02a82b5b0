"""The code that runs inside an environment: Python 3.6 or later, the standard library, and nothing else of envbuild.

supervisor/ starts the script under plain `python` and watches it from outside. hooks/ and frameworks/, loaded through
site/sitecustomize.py, report from inside what training does. sandbox/ isolates a command, and scripts/ holds programs
that stand alone.
"""
