"""An undefined name is held against the script only if no library had a say in it."""

import runpy
import traceback

import pytest

from builder.probe.hooks.failing_line import deciding_libraries

pytestmark = pytest.mark.only_on("linux")
"""The probe runs inside environments."""


@pytest.mark.parametrize(
    ("code", "libraries"),
    [
        ("from math import *\nfrom yaml import *", ["yaml"]),
        ("try:\n    from yaml.nodes import name\nexcept ImportError:\n    pass", ["yaml"]),
        ("try:\n    import not_installed.part as name\nexcept ImportError:\n    pass", ["not_installed"]),
        ("import yaml as y\ntry:\n    name = y.gone()\nexcept Exception as error:\n    print(error)", ["yaml"]),
        ("import yaml\nif yaml.__version__ == '0':\n    def name(): pass", ["yaml"]),
        ("import yaml", []),
        ("import yaml\ntry:\n    other = yaml.gone()\nexcept Exception:\n    pass", []),
        ("import os, yaml\nif os.sep == '':\n    name = yaml.dump(1)", []),
    ],
    ids=["star", "import", "missing", "call", "condition", "misspelt", "another-name", "own-condition"],
)
def test_the_libraries_that_could_have_defined_a_name_are_found(tmp_path, code, libraries):
    script = tmp_path / "train.py"
    script.write_text(f"{code}\nprint(name)\n", encoding="utf-8")
    with pytest.raises(NameError) as raised:
        runpy.run_path(str(script))
    innermost, _ = list(traceback.walk_tb(raised.tb))[-1]
    assert deciding_libraries(raised.value, [innermost]) == libraries
