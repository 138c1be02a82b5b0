"""Bringing the requirements into line with what the code imports."""

import copy
from collections.abc import Callable, Collection

from packaging.utils import canonicalize_name

from builder.catalog.packages import package_of, providers_like
from builder.model.errors import InputError, Unbuildable
from builder.project.needs import Needs
from builder.project.program import Program
from builder.project.source_file import Certainty, Mention
from builder.resolve.choosing import Choice
from builder.resolve.conflicts import DoesNotBuild

Ask = Callable[[str], str | None]
"""Puts a question to the user, and gives None where nobody is there."""
Choose = Callable[[Needs], Choice]

_ON_NO_INDEX = ("google.colab", "kaggle_secrets")


def imported_packages(program: Program) -> dict[str, Mention]:
    """Returns each package of the table that the code imports, with its surest import. The surest come first."""
    found: dict[str, Mention] = {}
    for mention in sorted(program.code.imports.values(), key=lambda mention: -mention.certainty):
        if package := package_of(mention.text):
            found.setdefault(package, mention)
    return found


def add_unknown_imports(program: Program, needs: Needs, installed: Collection[str], *, ask: Ask, insist: bool) -> bool:
    """Asks for the package behind each import that is not in the table, and tells whether any was added.

    Without `insist`, no answer is needed: one of the listed packages may provide the module under another name.
    """
    unknown: dict[str, Mention] = {}
    for module, mention in program.code.imports.items():
        top = module.split(".")[0]
        if mention.certainty is not Certainty.CERTAIN or module.startswith(_ON_NO_INDEX):
            continue
        if top != "tensorflow" and not package_of(module) and not _is_named_after(top, installed):
            unknown.setdefault(top, mention)

    added = False
    for module, mention in unknown.items():
        place = program.place_of(mention)
        optional = "" if insist else " Press Enter if the requirements bring it."
        if answer := ask(f"Which package provides `{module}` ({place})?{optional}"):
            needs.inferred.append(needs.add(answer, "your answer"))
            added = True
        elif insist:
            raise InputError(
                f"{place} imports `{module}`, and envbuild does not guess which package provides it.",
                "List your packages in requirements.txt, or pass a list with -r.",
            )
        else:
            needs.notes.append(
                f"{place} imports `{module}`, and envbuild does not guess which package provides it. "
                "Add that to the requirements, unless they bring it already."
            )
    return added


def without_unused_failures(program: Program, needs: Needs, choose: Choose) -> Choice:
    """Chooses the environment, leaving out each requirement that does not build and that the code does not import.

    A list often serves a whole repository, and one package that has stopped building must not stop all its scripts.
    """
    imported = {provider for package in imported_packages(program) for provider in providers_like(package)}
    modules = {module.split(".")[0] for module in program.code.imports if not package_of(module)} - {"tensorflow"}
    while True:
        try:
            return choose(needs)
        except DoesNotBuild as failure:
            name = failure.listed.name
            if name in imported or any(_is_named_after(module, [name]) for module in modules):
                raise
            needs.remove([name])
            needs.notes.append(f"Left out {failure.listed}: it does not build, and the code does not import it.")


def with_imported_packages(program: Program, needs: Needs, choice: Choice, choose: Choose) -> Choice:
    """Adds the imported packages to `needs`, and chooses again unless the lock holds them all already."""
    installed = choice.lock.environment.packages.keys()
    listed = needs.names
    missing = {}
    for package, mention in imported_packages(program).items():
        where = f"imported at {program.place_of(mention)}"
        if installed.isdisjoint(providers_like(package)):
            missing[package] = where
        elif package in installed and package not in listed:
            needs.add(package, where)  # Another TensorFlow, which a search may try, might not bring it along.
    if not missing:
        return choice

    try:
        choice, fitting = choose(_with(needs, missing)), missing
    except Unbuildable:
        choice, fitting = _as_many_as_fit(needs, missing, choice, choose)
    for package, where in missing.items():
        if package in fitting:
            needs.add(package, where)
        else:
            needs.notes.append(f"Left out {package} ({where}): none of its releases fits the requirements.")
    needs.inferred += fitting
    if fitting:
        needs.notes.append(f"Added because the code imports them: {', '.join(sorted(fitting))}.")
    return choice


def _as_many_as_fit(
    needs: Needs, missing: dict[str, str], choice: Choice, choose: Choose
) -> tuple[Choice, dict[str, str]]:
    """What envbuild adds must never be the reason for refusing a project."""
    fitting: dict[str, str] = {}
    for package, where in missing.items():
        try:
            choice = choose(_with(needs, fitting | {package: where}))
        except Unbuildable:
            continue
        fitting[package] = where
    return choice, fitting


def _with(needs: Needs, packages: dict[str, str]) -> Needs:
    extended = copy.deepcopy(needs)
    for package, where in packages.items():
        extended.add(package, where)
    return extended


def _is_named_after(module: str, packages: Collection[str]) -> bool:
    """Tells whether one of the packages has the module's name, perhaps with additions as in python-dotenv."""
    name = canonicalize_name(module)
    return any(f"-{name}-" in f"-{package}-" or package == f"py{name}" for package in packages)
