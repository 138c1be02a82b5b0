"""Runs inside an environment: the standard library only, Python 3.6 and later, and nothing else of envbuild.

The supervisor starts the script under plain `python` and watches from outside. The hooks, loaded through
`site/sitecustomize.py`, tell it from inside what training does.
"""
