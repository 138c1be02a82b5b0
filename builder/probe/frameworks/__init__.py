"""One module for each framework, with the patches that count its steps and read its losses.

A module lists them in `PATCHES`, each with a pattern for the modules that it patches once they have been imported. One
that trains by itself also has `IMPORT_NAME`, and `count_gpus`, which returns how many cards it lists and how many of
those the script has left visible. hooks/startup.py names them all.
"""
