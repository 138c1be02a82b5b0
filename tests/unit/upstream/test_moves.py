"""Reading two releases for names that have simply moved."""

from tests.unit.releases import environment

RESIZE = "def resize(image, size, resample=None): pass\n"
CROP = "class Crop:\n    def __init__(self, box): pass\n"


def moves(releases, old, new, *names):
    releases.add("pillow", "1.0.0", {"PIL/__init__.py": "", **old})
    releases.add("pillow", "2.0.0", {"PIL/__init__.py": "", **new})
    return releases.reader().moved_names(names, good=environment(pillow="1.0.0"), bad=environment(pillow="2.0.0"))


def test_a_module_that_is_gone_moves_with_its_members(releases):
    old = {"PIL/tools.py": RESIZE + CROP}
    new = {"PIL/ops.py": "from ._impl import *", "PIL/_impl.py": RESIZE + CROP}
    names = ("PIL.tools", "PIL.tools.resize", "PIL.tools.Crop")
    assert moves(releases, old, new, *names) == {"PIL.tools": "PIL.ops"}


def test_members_that_have_parted_move_one_by_one(releases):
    new = {"PIL/sizes.py": RESIZE, "PIL/boxes.py": CROP}
    found = moves(releases, {"PIL/tools.py": RESIZE + CROP}, new, "PIL.tools.resize", "PIL.tools.Crop")
    assert list(found.items()) == [("PIL.tools.Crop", "PIL.boxes.Crop"), ("PIL.tools", "PIL.sizes")]


def test_a_module_that_stays_loses_only_that_name(releases):
    new = {"PIL/tools.py": CROP, "PIL/sizes.py": RESIZE}
    found = moves(releases, {"PIL/tools.py": RESIZE + CROP}, new, "PIL.tools.resize", "PIL.tools.Crop")
    assert found == {"PIL.tools.resize": "PIL.sizes.resize"}


def test_something_else_of_the_same_name_is_no_move(releases):
    new = {"PIL/windows.py": "def resize(width, height): pass"}
    assert moves(releases, {"PIL/tools.py": RESIZE}, new, "PIL.tools.resize", "os.path.join") == {}
