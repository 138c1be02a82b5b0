"""Finding names that a newer release has in another place."""

import ast
from collections.abc import Sequence

from builder.catalog.keras import TENSORFLOW
from builder.catalog.packages import package_of
from builder.model.framework import default_framework
from builder.upstream import names
from builder.upstream.changes import Installed
from builder.upstream.history import sources_of
from builder.upstream.names import Binding
from builder.upstream.release_file import Function
from builder.upstream.sources import Sources
from builder.upstream.wheels import RemoteWheels

_MOST_MODULES = 60
"""A name is looked for in this many of a package's public modules."""


def moved_names(
    wheels: RemoteWheels, dotted_names: Sequence[str], *, good: Installed, bad: Installed
) -> dict[str, str]:
    """Returns the new place of each of these names that has simply moved, or of its module if all of that has."""
    moves: dict[str, str] = {}
    for dotted in dotted_names:
        top = dotted.partition(".")[0]
        package = TENSORFLOW if top in default_framework().packages else package_of(dotted)
        if not package or (package != TENSORFLOW and not (package in good and package in bad)):
            continue
        old_sources = sources_of(wheels, package, good)
        new_sources = sources_of(wheels, package, bad)
        new = _new_place(dotted, old_sources, new_sources)
        if not new:
            continue
        old_module, _, _ = dotted.rpartition(".")
        new_module, _, _ = new.rpartition(".")
        module_is_gone = names.find(new_sources, old_module) is None
        if module_is_gone and moves.get(old_module, new_module) == new_module:
            moves[old_module] = new_module
        else:
            moves = {dotted: new, **moves}  # It goes first, since the move of its module would take it along.
    return moves


def _new_place(dotted: str, old_sources: Sources, new_sources: Sources) -> str | None:
    """Returns where a name has moved, if it has. It looks in the modules above the old one, and then in public ones."""
    if names.find(new_sources, dotted):
        return None
    parameters = _parameters(old_sources, dotted)
    if parameters is None:
        return None
    *modules, name = dotted.split(".")
    above = [".".join(modules[:length]) for length in range(len(modules) - 1, 0, -1)]
    public = new_sources.public_modules()[:_MOST_MODULES]
    if modules[0] == "keras":
        public = [module.removeprefix("tensorflow.") for module in public if "keras" in module]
    for module in dict.fromkeys([*above, *public]):
        new_parameters = _parameters(new_sources, f"{module}.{name}")
        if new_parameters is not None and _takes_the_same(parameters, new_parameters):
            return f"{module}.{name}"
    return None


def _parameters(sources: Sources, dotted: str) -> list[str] | None:
    """Returns the parameters of a function or of a class's constructor, and None for anything else."""
    found = names.find_original(sources, dotted)
    if not isinstance(found, Binding) or found.name != dotted.rpartition(".")[2]:
        return None
    if isinstance(found.statement, ast.ClassDef):
        constructors = names.find_methods(sources, dotted, "__init__")
        if not constructors:
            return []
        found = constructors[0]
    if not isinstance(found.statement, Function):
        return None
    arguments = found.statement.args
    return [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs) if each.arg != "self"]


def _takes_the_same(old: Sequence[str], new: Sequence[str]) -> bool:
    """Tells whether most of the old parameters are still there. The same name alone may be chance."""
    kept = [name for name in old if name in new]
    return not old or 2 * len(kept) > len(old)
