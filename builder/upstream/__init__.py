"""Reading a package's releases on the index, without installing them. Their code is parsed and never run.

reader.py is the entry point. It turns an error into symptoms (errors.py, symptoms.py, messages.py), and looks for each
in one release after another (history.py). From that come what changed (changes.py) and a pin for a saved log
(lookup.py). moves.py finds names that have moved.

Below those, names.py follows imports through a release's files (sources.py, release_file.py), which come out of wheels
(wheels.py) that are fetched in parts (ranges.py).
"""
