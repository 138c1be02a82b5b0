"""The files that describe a package, and the locks of other tools."""

from pathlib import Path

import pytest

from builder.model.errors import InputError
from builder.requirements.formats import read_needs
from builder.requirements.formats.local_package import local_package
from tests.support import write

TENSORFLOW = ("tensorflow==2.10.1",)


def needs_of(name, files):
    write(Path(), files)
    return read_needs(Path(name))


def for_python(needs, python):
    return sorted(str(listed.without_marker().requirement) for listed in needs.listed if listed.applies(python))


@pytest.mark.parametrize(
    "code",
    [
        "REQUIRED = ['tensorflow==2.10.1']\nsetuptools.setup(install_requires=REQUIRED)",
        "v = '2.10.1'\nneeded = []\nneeded += [f'tensorflow=={v}']\nsetup(**dict(install_requires=needed))",
        "tf = 'tensorflow'\nif platform.system() == 'Darwin':\n  tf = 'mac'\nsetup(install_requires=[tf + '==2.10.1'])",
        "setup(install_requires=open('needs/base.txt').read().splitlines())",
        "with open(os.path.join(here, 'needs', 'base.txt')) as f:\n  setup(install_requires=[x.strip() for x in f])",
        "def read(name):\n  found = []\n  for line in (HERE / 'needs' / name).open():\n    found.append(line)\n"
        "  return found\nsetup(tests_require=read('test.txt'), install_requires=read('base.txt'))",
        "def main():\n  setup(install_requires='''\n tensorflow==2.10.1\n''')\nif __name__ == '__main__':\n  main()",
        "about = {}\nexec(open('about.py').read(), about)\n"
        "setup(install_requires=['tensorflow=={}'.format(about['TF'])])",
        "r = []\ntry:\n  import tensorflow\nexcept ImportError:\n  r.insert(0, 'tensorflow==2.10.1')\n"
        "setup(install_requires=r, python_requires='>=3.6.*')",
        "r = []\nif wanted():\n  r.append('tensorflow==2.10.1')\nsetup(install_requires=r)",
        "setup(extras_require={':python_version > \"3\"': ['tensorflow==2.10.1']})",
        "setup(extras_require={'mac': ['tensorflow-macos==2.9.0'], 'gpu': ['tensorflow==2.10.1']})",
        "setup(extras_require={'docs': ['sphinx'], 'gpu': ['tensorflow-gpu==2.10.1', 'other']})",
    ],
)
def test_setup_py_is_read_without_running_it(code, project):
    files = {"needs/base.txt": TENSORFLOW[0], "needs/test.txt": "pytest", "about.py": "TF = '2.10.1'"}
    needs = needs_of("setup.py", {"setup.py": f"open('ran', 'w')\n{code}", **files})
    assert (needs.described, needs.unread) == (TENSORFLOW, [])
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("setup(install_requires=['six', *helper.find()])", "setup.py computes its requirements"),
        ("from meta import META\nsetup(**META)", "setup.py computes its requirements"),
        ("setup(install_requires=['tensorflow=={v}'.format(v=V)])", "setup.py computes its requirements"),
        ("def f(): f(); f(); f(); f(); f()\nf()", "setup.py computes its requirements"),
        ("import os\nprint 'Python 2'", "setup.py is not valid Python 3 at line 2"),
    ],
)
def test_a_setup_py_that_cannot_be_followed_says_so(code, said, project):
    assert said in needs_of("setup.py", {"setup.py": code}).unread[0]


def test_the_lists_own_pin_wins_over_that_of_a_setup_py(project):
    files = {"requirements.txt": "-e .\nnumpy==1.23.5", "setup.py": "setup(install_requires=['numpy==1.21.0'])"}
    assert needs_of("requirements.txt", files).described == ("numpy==1.23.5",)


def test_an_extra_may_ask_for_others(project):
    table = "[project]\nname = 'a'\noptional-dependencies = {all = ['a[tf,all]'], tf = ['tqdm'], other = ['six']}"
    assert needs_of("r.txt", {"r.txt": "-e .[all]", "pyproject.toml": table}).described == ("tqdm",)


def test_a_setup_py_may_read_the_list_that_installs_it(project):
    setup = "setup(install_requires=['tqdm', *open('requirements.txt')])"
    needs = needs_of("requirements.txt", {"requirements.txt": "tensorflow==2.10.1\n-e .", "setup.py": setup})
    assert needs.described == ("tensorflow==2.10.1", "tqdm")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.cfg", "[options]\ninstall_requires = file: r.txt"),
        ("pyproject.toml", "[project]\n[tool.setuptools.dynamic]\ndependencies = {file = ['r.txt']}"),
    ],
)
def test_requirements_may_stand_in_a_file_of_their_own(name, text, project):
    assert needs_of(name, {name: text, "r.txt": TENSORFLOW[0]}).described == TENSORFLOW


@pytest.mark.parametrize(
    ("files", "folders"),
    [
        ({"setup.py": "setup(name='My_Shop')"}, ["src", "."]),
        ({"setup.py": "setup(name='my-shop')", "src/__init__.py": ""}, ["."]),
        ({"setup.py": "setup(name='my-shop', package_dir={'': 'lib'})"}, ["lib"]),
        ({"setup.cfg": "[metadata]\nname = my-shop\n[options]\npackage_dir =\n  = lib"}, ["lib"]),
        ({"pyproject.toml": "project.name = 'my-shop'\ntool.setuptools.packages.find.where = ['lib']"}, ["lib"]),
        ({"pyproject.toml": "[tool.poetry]\nname = 'my-shop'\npackages = [{include = 'x', from = 'lib'}]"}, ["lib"]),
    ],
)
def test_a_package_knows_its_name_and_its_code(files, folders, project):
    package = local_package(write(project, {"src/x.py": "", "lib/x.py": "", **files}))
    assert (package.name, package.code_folders) == ("my-shop", tuple(project / folder for folder in folders))


def test_poetrys_versions_become_standard_ones(project):
    table = """
        [tool.poetry.dependencies]
        python = "~3.9 || ~3.10"
        tensorflow = "~2.10"
        numpy = [{version = "^1.21", python = "<3.10"}, {version = "1.23.*", python = ">=3.10"}]
        tools = {git = "https://code.test/tools.git", rev = "0a1b"}
        wandb = {version = "*", optional = true}
        [tool.poetry.group.dev.dependencies]
        pytest = "*"
    """
    needs = needs_of("pyproject.toml", {"pyproject.toml": table})
    assert list(needs.python_range.filter(["3.8.9", "3.9.0", "3.10.9", "3.11.0"])) == ["3.9.0", "3.10.9"]
    assert needs.framework_range("3.9") == ">=2.10,<2.11"
    assert for_python(needs, "3.9") == ["numpy<2.0,>=1.21", "tools @ git+https://code.test/tools.git@0a1b"]
    assert for_python(needs, "3.10")[0] == "numpy==1.23.*"


UV_LOCK = """
    version = 1
    requires-python = ">=3.9"
    [[package]]
    name = "shop"
    version = "0.1"
    source = {editable = "."}
    dependencies = [
        {name = "tensorflow"},
        {name = "tools", extra = ["fast"]},
        {name = "numpy", version = "1.23.5", marker = "python_full_version < '3.10'"},
        {name = "numpy", version = "1.26.4", marker = "python_full_version >= '3.10'"},
    ]
    dev-dependencies.dev = [{name = "pytest"}]
    [[package]]
    name = "tensorflow"
    version = "2.15.1"
    dependencies = [{name = "colorama", marker = "sys_platform == 'win32'"}]
    [[package]]
    name = "tools"
    version = "1"
    source = {git = "https://code.test/tools.git?branch=main#0a1b"}
    optional-dependencies.fast = [{name = "numba"}]
"""
POETRY_LOCK = """
    metadata.python-versions = "^3.9"
    [[package]]
    name = "tensorflow"
    version = "2.15.1"
    dependencies = {numpy = "*", colorama = {version = "*", markers = "platform_system == 'Windows'"}}
    [[package]]
    name = "tools"
    version = "1"
    source = {type = "git", url = "https://code.test/tools.git", reference = "main", resolved_reference = "0a1b"}
    dependencies.numba = {version = "*", optional = true, markers = "extra == 'fast'"}
"""
POETRY_PROJECT = "[tool.poetry]\ndependencies = {tensorflow = '*', tools = '*'}\ngroup.dev.dependencies.pytest = '*'"
LEAVES = [("numpy", "1.23.5", "*"), ("numpy", "1.26.4", ">=3.10")]
LEAVES += [("colorama", "0.4", "*"), ("pytest", "8", "*"), ("numba", "0.59", "*")]


@pytest.mark.parametrize(("name", "text"), [("uv.lock", UV_LOCK), ("poetry.lock", POETRY_LOCK)], ids=["uv", "poetry"])
def test_a_lock_gives_what_a_plain_install_on_linux_takes_and_limits_the_rest(name, text, project):
    for package, version, python in LEAVES:
        text += f'[[package]]\nname = "{package}"\nversion = "{version}"\npython-versions = "{python}"\n'
    needs = needs_of(name, {name: text, "pyproject.toml": POETRY_PROJECT})
    assert needs.framework_range("3.9") == "==2.15.1"
    assert for_python(needs, "3.9") == ["numba==0.59", "numpy==1.23.5", "tools @ git+https://code.test/tools.git@0a1b"]
    assert for_python(needs, "3.11")[1] == "numpy==1.26.4"
    assert [str(constraint.requirement) for constraint in needs.constraints] == ["colorama==0.4", "pytest==8"]


def test_pylocks_groups_are_those_of_a_default_install(project):
    text = "default-groups = ['default']\n"
    for name, marker in {
        "a": "'default' in dependency_groups",
        "b": "'dev' in dependency_groups",
        "c": "'x' in extras",
    }.items():
        text += f'[[packages]]\nname = "{name}"\nversion = "1"\nmarker = "{marker}"\n'
    assert for_python(needs_of("pylock.toml", {"pylock.toml": text}), "3.11") == ["a==1"]


REPOSITORY = "https://code.test/a.git"
FROM_GIT = f"a @ git+{REPOSITORY}@0a1b#subdirectory=py"
WHEEL = "https://files.test/a-1.0-py3-none-any.whl"
UV_PACKAGE = "version = 1\n[[package]]\nname = 'a'\nversion = '1.0'\n"
POETRY_PACKAGE = "[[package]]\nname = 'a'\nversion = '1.0'\n[package.source]\n"
PYLOCK_PACKAGE = "[[packages]]\nname = 'a'\n"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("uv.lock", f"{UV_PACKAGE}source.git = '{REPOSITORY}?subdirectory=py&rev=main#0a1b'", FROM_GIT),
        ("uv.lock", f"{UV_PACKAGE}source.url = '{WHEEL}'", f"a @ {WHEEL}"),
        (
            "poetry.lock",
            f"{POETRY_PACKAGE}type = 'git'\nurl = 'git@code.test:a.git'\nreference = 'x'\nresolved_reference = '0a1b'",
            "a @ git+ssh://code.test/a.git@0a1b",
        ),
        ("poetry.lock", f"{POETRY_PACKAGE}type = 'url'\nurl = '{WHEEL}'", f"a @ {WHEEL}"),
        ("poetry.lock", f"{POETRY_PACKAGE}type = 'directory'\nurl = 'local'", "six"),
        (
            "pylock.toml",
            f"{PYLOCK_PACKAGE}vcs = {{url = '{REPOSITORY}', commit-id = '0a1b', subdirectory = 'py'}}",
            FROM_GIT,
        ),
        ("pylock.toml", f"{PYLOCK_PACKAGE}archive.url = '{WHEEL}'", f"a @ {WHEEL}"),
        ("pylock.toml", f"{PYLOCK_PACKAGE}directory.path = 'local'", "six"),
        ("Pipfile", f"[packages]\na = {{git = '{REPOSITORY}', ref = '0a1b', subdirectory = 'py'}}", FROM_GIT),
        ("Pipfile", f"[packages]\na = {{file = '{WHEEL}'}}", f"a @ {WHEEL}"),
        ("Pipfile", "[packages]\na = {path = 'local', editable = true}", "six"),
        ("Pipfile", "[packages]\na = {version = '1.0', extras = ['b'], markers = 'os_name != \"nt\"'}", "a[b]==1.0"),
    ],
)
def test_a_package_keeps_the_place_that_it_comes_from(name, text, line, project):
    files = {name: text, "local/pyproject.toml": "[project]\ndependencies = ['six']"}
    assert needs_of(name, files).described == (line,)


def test_a_lock_with_a_wrong_field_is_refused_with_the_field(project):
    with pytest.raises(InputError, match=r"uv\.lock is not laid out .*package\[0\]\.dependencies"):
        needs_of("uv.lock", {"uv.lock": f"{UV_PACKAGE}dependencies = 'b'"})
