"""Finding what a project needs when the user has not said, and refusing early what no environment can run."""

import datetime
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from builder import host
from builder.errors import InputError
from builder.project import manifests
from builder.project.needs import Needs
from builder.project.notebook import read_notebook
from builder.project.packages import package_of
from builder.project.program import Program
from builder.project.requirements import Reader, read_needs

_FILES = ("requirements.txt", "environment.yml", "environment.yaml", "pyproject.toml")
_OLD_AFTER = datetime.timedelta(days=365)


def declared_needs(script: Path | None, *, ours: Callable[[Path], bool]) -> Needs | None:
    """From the script itself, else from a file beside it or in the working folder. `ours` tells files that we wrote."""
    if script and (needs := manifests.read_script_block(script)):
        return needs
    folders = dict.fromkeys([script.parent if script else Path.cwd(), Path.cwd()])
    present = [{path.name.lower(): path for path in folder.iterdir()} for folder in folders]
    paths = (files[name] for files in present for name in _FILES if name in files and not ours(files[name]))
    found = (read_needs(Path(host.shown(path))) for path in paths)
    return next((needs for needs in found if needs.described), None)


def add_notebook_installs(script: Path, needs: Needs) -> None:
    """They run after everything else is installed, so they win."""
    own = Needs(needs.origin)
    Reader(own).read_lines(read_notebook(script).requirements, Path(f"{host.shown(script)}, cell"))
    pinned = {requirement.name for requirement in own.requirements if requirement.specifier or requirement.url}
    needs.requirements = [r for r in needs.requirements if r.name not in pinned]
    needs.requirements += [requirement for requirement in own.requirements if requirement.name not in needs.names]
    needs.tensorflow = own.tensorflow or needs.tensorflow
    needs.extra_index_urls += own.extra_index_urls
    needs.notes += own.notes


def imported_packages(program: Program) -> set[str]:
    return set(filter(None, map(package_of, [*program.code.imports, *program.code.conditional])))


def add_imports(program: Program, needs: Needs, *, ask: Callable[[str], str | None]) -> None:
    """`ask` puts a question to the user, and gives None where nobody is there."""
    inferred = sorted(imported_packages(program) - needs.names)
    if inferred:
        needs.notes.append(f"Inferred from the imports: {', '.join(inferred)}.")
    for name in inferred:
        needs.add(name, "the imports")
    unknown = {
        mention.text: mention
        for module, mention in program.code.imports.items()
        if not package_of(module) and mention.text != "tensorflow" and mention.text.replace("_", "-") not in needs.names
    }
    for module, mention in unknown.items():
        place = program.place_of(mention)
        if not (answer := ask(f"Which package provides `{module}` ({place})?")):
            raise InputError(
                f"{place} imports `{module}`, and envbuild does not guess which package provides it.",
                "List your packages in requirements.txt, or pass a list with -r.",
            )
        needs.add(answer, "your answer")


def refuse_the_impossible(program: Program) -> None:
    for mention in program.code.tensorflow_1:
        raise InputError(
            f"{program.place_of(mention)} uses {mention.text}, which only TensorFlow 1 has; envbuild starts at 2.1.",
            "Port it with `tf_upgrade_v2`: most of version 1 lives on as tf.compat.v1, though tf.contrib does not.",
        )
    for mention in program.code.windows_paths:
        if "CUDA" not in mention.text and "Graphviz" not in mention.text:  # Added to PATH, and harmless on Linux.
            there = "mounted at" if sys.platform == "win32" else "under WSL2"
            raise InputError(
                f"{program.place_of(mention)} names the Windows path {mention.text}, and trials run on Linux.",
                f"Use a path relative to the script, or the drive as it is {there} /mnt/{mention.text[0].lower()}.",
            )


def as_of_advice(folder: Path) -> str | None:
    try:
        done = subprocess.run(["git", "log", "-1", "--format=%cs"], cwd=folder, capture_output=True, check=True)
        last = datetime.date.fromisoformat(done.stdout.decode().strip())
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    old = datetime.date.today() - last > _OLD_AFTER
    return f"Nothing pins TensorFlow and the last commit is from {last}: try --as-of {last}." if old else None
