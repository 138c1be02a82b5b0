"""Reading a package's releases on the index, without installing them. Their code is parsed and never run.

reader.py answers the questions. It turns an error into symptoms (errors.py), and looks for each in one release after
another (history.py). Below that, names.py follows imports through a release's files (sources.py), which come out of
wheels (wheels.py) that are fetched in parts (ranges.py).
"""
