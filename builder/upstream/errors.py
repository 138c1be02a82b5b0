"""From an error to the packages to suspect, and to the symptoms to look for in their source."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from contextlib import suppress

from builder.catalog.keras import public_name
from builder.catalog.packages import package_of
from builder.diagnose.error import Error, as_library_frame
from builder.model.missing_names import Missing
from builder.model.trial import LibraryFrame
from builder.upstream import names
from builder.upstream.messages import raised_message
from builder.upstream.names import Binding
from builder.upstream.ranges import Unreadable
from builder.upstream.release_file import Function
from builder.upstream.sources import Sources
from builder.upstream.symptoms import (
    ChangedFunctions,
    LacksKeyword,
    LacksMethod,
    LacksName,
    Symptom,
    UsesName,
    code_of,
)

MOST_PACKAGES = 3
_MOST_PUBLIC_MODULES = 120
_MOST_FUNCTIONS = 4


def missing_in_module(error: Error) -> str | None:
    """Returns the module, or the attribute of a module, that the error says is missing."""
    return public_name(error.missing.dotted) if error.missing and error.missing.kind.is_of_a_module else None


def asking_frame(error: Error) -> LibraryFrame | None:
    """Returns the frame that asked for a missing name or passed a refused argument, unless that is the user's own."""
    return as_library_frame(error.asked_at) if error.asked_at and error.asked_at.owner else None


def suspects_of(error: Error) -> list[str]:
    """Returns the packages whose releases are worth reading, the likeliest first."""
    missing = missing_in_module(error)
    return list(dict.fromkeys([*([package_providing(missing)] if missing else []), *error.packages]))


def package_providing(module: str) -> str:
    """Returns the package that provides a module or a file. An unknown one is taken to have the module's name."""
    dotted = public_name(module.removesuffix(".py").replace("/", "."))
    return package_of(dotted) or dotted.partition(".")[0].replace("_", "-").lower()


def shown_symptom(error: Error, sources: Sources) -> Symptom | None:
    """Returns the most specific symptom that this release shows. If it shows none, reading others is of no use."""
    with suppress(Unreadable):
        for symptom in symptoms_of(error, sources):
            if symptom.look_in(sources).fails:
                return symptom
    return None


def symptoms_of(error: Error, sources: Sources) -> Iterator[Symptom]:
    """Yields the symptoms that the error's message suggests for this package. The release may not show all of them."""
    missing = error.missing
    if (dotted := missing_in_module(error)) and sources.is_home_of(package_providing(dotted)):
        yield LacksName(dotted)
        if refusal := _message_symptom(error, sources):
            yield LacksName(dotted, refusal)
    elif missing and missing.holder and missing.kind is Missing.ATTRIBUTE:
        yield from _missing_in_class(sources, missing.holder, missing.name)
    elif missing and missing.holder and missing.kind is Missing.KEYWORD:
        owner = missing.in_class
        yield from _refused_keyword(sources, missing.holder, missing.name, owner=owner, callees=error.callees)
    if message := _message_symptom(error, sources):
        yield message


def use_of_the_name(error: Error, sources: Sources) -> UsesName | None:
    """Returns a symptom if this is the package that asked for what is missing."""
    frame = asking_frame(error)
    missing = error.missing
    if not (frame and missing and frame in _frames_in_package(error, sources)):
        return None
    return UsesName(frame.file, missing_in_module(error) or missing.name)


def changed_functions(error: Error, sources: Sources) -> ChangedFunctions | None:
    """Returns a symptom made of this package's innermost functions on the traceback.

    `sources` must be the very release that raised the error, since the functions are found by their lines.
    """
    code: dict[tuple[str, str], str] = {}
    for frame in reversed(_frames_in_package(error, sources)):
        file = sources.file(frame.file) if sources.has_file(frame.file) else None
        name = file.function_at(frame.line) if file else None
        if file and name and len(code) < _MOST_FUNCTIONS and not _is_a_wrapper(file.functions[name]):
            code[frame.file, name] = code_of(file.functions[name])
    return ChangedFunctions(code) if code else None


def _message_symptom(error: Error, sources: Sources) -> Symptom | None:
    _, _, text = error.summary.partition(": ")
    return raised_message(sources, text, _frames_in_package(error, sources))


def _missing_in_class(sources: Sources, owner: str, attribute: str) -> Iterator[Symptom]:
    if dotted := _public_path(sources, owner):
        yield LacksName(f"{dotted}.{attribute}")
    elif not hasattr(builtins, owner) and owner != "NoneType":
        yield LacksMethod(attribute, sources.main_folder)


def _refused_keyword(
    sources: Sources, function: str, keyword: str, *, owner: str | None, callees: Sequence[str]
) -> Iterator[Symptom]:
    """Yields the symptoms for a keyword argument that a function does not take."""
    if function == "__init__":
        # Before Python 3.10, the message does not name the class, so the names on the calling line are tried too.
        classes = [owner, *callees] if owner else callees
        for name in dict.fromkeys(classes):
            if dotted := _public_path(sources, name):
                yield LacksKeyword(dotted, keyword)
    elif dotted := _public_path(sources, owner or function):
        yield LacksKeyword(f"{dotted}.{function}" if owner else dotted, keyword)
    else:
        yield LacksMethod(function, sources.main_folder, keyword)


def _public_path(sources: Sources, name: str) -> str | None:
    """Returns the shortest dotted name under which the release offers a class or a function."""
    for module in sources.public_modules()[:_MOST_PUBLIC_MODULES]:
        found = names.find_original(sources, f"{module}.{name}")
        if isinstance(found, Binding) and isinstance(found.statement, ast.ClassDef | Function):
            return f"{module}.{name}"
    return None


def _is_a_wrapper(function: Function) -> bool:
    """Tells whether a function takes only `*args` and `**kwargs`, like a decorator's wrapper that passes errors on."""
    arguments = function.args
    return bool(arguments.vararg and arguments.kwarg and not arguments.args)


def _frames_in_package(error: Error, sources: Sources) -> list[LibraryFrame]:
    return [frame for frame in error.library_frames if sources.is_home_of(package_providing(frame.file))]
