"""Reading the user's code without running it: what it imports, which files it names, and what cannot work."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from builder.files import read_text

MAX_MODULES = 2000
_WINDOWS_PATH = re.compile(r"[A-Za-z]:(\\|/(?!/))[^\n]*")
_ONLY_IN_TENSORFLOW_1 = {"contrib", "Session", "InteractiveSession", "placeholder", "get_variable", "variable_scope"}
_IMPORT_LINE = re.compile(r"^[ \t]*(?:from +([\w.]+) +import|import +([\w.]+))", re.MULTILINE)
_GONE_FROM_THE_STANDARD_LIBRARY = {"distutils", "imp", "cgi", "imghdr", "pipes", "asyncore", "tomllib"}


@dataclass(frozen=True)
class Mention:
    text: str
    file: Path
    line: int


@dataclass
class Code:
    files: list[Path] = field(default_factory=list)
    imports: dict[str, Mention] = field(default_factory=dict)
    """Modules from outside the project that the code cannot do without."""
    conditional: set[str] = field(default_factory=set)
    """Imported inside a function or under an `if`, so perhaps never."""
    strings: set[str] = field(default_factory=set)
    windows_paths: list[Mention] = field(default_factory=list)
    tensorflow_1: list[Mention] = field(default_factory=list)


def read_code(entry: Path, search_path: Sequence[Path]) -> Code:
    """Follows local modules from `entry`."""
    code = Code(files=[entry])
    for file in code.files:
        for module, line, always in _scan(file, code):
            local = local_files(module, file, search_path)
            code.files += [path for path in local or () if path not in code.files and len(code.files) < MAX_MODULES]
            top = module.split(".")[0]
            if local is not None or not top or top in sys.stdlib_module_names | _GONE_FROM_THE_STANDARD_LIBRARY:
                continue
            if always:
                code.imports.setdefault(module, Mention(top, file, line))
            elif always is not None:
                code.conditional.add(module)
    return code


def local_files(module: str, importer: Path, search_path: Sequence[Path]) -> list[Path] | None:
    """The project's files that importing `module` runs; None if it is not the project's."""
    level = len(module) - len(module.lstrip("."))
    parts = module[level:].split(".")
    for root in importer.parents[level - 1 : level] if level else search_path:
        places = [root.joinpath(*parts[: n + 1]) for n in range(len(parts))]
        candidates = (file for place in places for file in (place / "__init__.py", place.with_name(f"{place.name}.py")))
        if found := [file for file in candidates if file.is_file()]:
            return found
    # A folder with no __init__.py loses to an installed package of its name, so it counts only if it holds code.
    return [] if any(any((root / parts[0]).glob("*.py")) for root in search_path) else None


def _scan(file: Path, code: Code) -> Iterator[tuple[str, int, bool | None]]:
    """Each import with its line, and whether it always runs; None for one that the code can do without."""
    text = read_text(file)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):  # The trial reports it, in the environment's own Python.
        for found in _IMPORT_LINE.finditer(text):
            yield found[1] or found[2], text.count("\n", 0, found.start()) + 1, False
        return
    walked = list(_walk(tree))
    bound = [
        (alias.asname or alias.name, alias.name) for n, _ in walked if isinstance(n, ast.Import) for alias in n.names
    ]
    rebound = {name for name, module in bound if module != "tensorflow"}
    rebound |= {t.id for n, _ in walked if isinstance(n, ast.Assign) for t in n.targets if isinstance(t, ast.Name)}
    aliases = {name for name, module in bound if module == "tensorflow"} - rebound
    for node, always in walked:
        for module in _modules(node):
            if always and module.startswith("tensorflow.contrib"):
                code.tensorflow_1.append(Mention("tf.contrib", file, getattr(node, "lineno", 1)))
            yield module, getattr(node, "lineno", 1), always
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in aliases and always is not None:
            if node.attr in _ONLY_IN_TENSORFLOW_1:
                code.tensorflow_1.append(Mention(f"tf.{node.attr}", file, node.lineno))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 1000:
            code.strings.add(node.value)
            if always is not None and _WINDOWS_PATH.fullmatch(node.value):
                code.windows_paths.append(Mention(node.value, file, node.lineno))


def _walk(tree: ast.AST) -> Iterator[tuple[ast.AST, bool | None]]:
    pending: list[tuple[ast.AST, bool | None]] = [(tree, True)]
    while pending:
        node, always = pending.pop()
        yield node, always
        if _is_a_choice(node):
            always = None
        elif always and isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.If) and not _is_main(node):
            always = False
        pending += [(child, always) for child in ast.iter_child_nodes(node)][::-1]


def _is_a_choice(node: ast.AST) -> bool:
    """Code that allows for failing, or for another platform or version; or a default that an argument replaces."""
    if isinstance(node, ast.Try):
        caught = (ast.unparse(handler.type) if handler.type else "Exception" for handler in node.handlers)
        return any(re.search(r"Import|ModuleNotFound|Attribute|\bException", names) for names in caught)
    if isinstance(node, ast.If | ast.IfExp):
        return bool(re.search(r"TYPE_CHECKING|platform|os\.name|version|hasattr|exists", ast.unparse(node.test)))
    return isinstance(node, ast.keyword) and node.arg in ("default", "help")


def _is_main(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)


def _modules(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        parent = "." * node.level + (f"{node.module}." if node.module else "")
        return [parent + alias.name.replace("*", "__init__") for alias in node.names]
    return []
