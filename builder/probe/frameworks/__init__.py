"""One module for each framework, with the patches that count its steps and read its losses."""
