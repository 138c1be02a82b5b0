"""The changes that one rewrite is making to one file, with the imports that they need."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import libcst as cst

from builder.catalog.keras import in_tensorflow
from builder.catalog.rewrites import Rewrite
from builder.rewriting.meanings import Meanings
from builder.rewriting.trees import Changes, Import, code_of

_PLACEHOLDER = re.compile(r"@(?P<name>[\w.]+)|\$(?P<value>\w+)(?P<is_owner>(?=\.))?")
_NEEDS_NO_PARENTHESES = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.SimpleString, cst.FormattedString)
_BUILTINS = "builtins."
_USUAL_ALIASES = {"numpy": "np", "tensorflow": "tf"}

Values = Mapping[str, cst.BaseExpression | str]


class Draft:
    def __init__(self, file: Path, meanings: Meanings) -> None:
        self.file = file
        self.meanings = meanings
        self.tree = meanings.tree(file)
        self.changes: Changes = {}
        self._new_imports: dict[str, None] = {}

    def text(self) -> str:
        """Returns the file's code with the changes made."""
        changed = self.tree.text_with(self.changes)
        if not self._new_imports:
            return changed
        module = cst.parse_module(changed)
        place = _place_for_imports(module)
        imports = [cst.parse_statement(statement) for statement in self._new_imports]
        return module.with_changes(body=[*module.body[:place], *imports, *module.body[place:]]).code

    def lines_with_new_statements(self) -> list[int]:
        """Returns the lines that get a statement beside them, and may themselves stay as they are."""
        lines = [node for node in self.changes if isinstance(node, cst.SimpleStatementLine)]
        return [self.tree.lines_of(line).start for line in lines]

    def filled(self, template: str, values: Values, at: cst.CSTNode) -> cst.BaseExpression:
        """Returns the expression that a template of envs/tensorflow/rewrites.yaml gives at this node."""
        return cst.parse_expression(self.code(template, values, at))

    def code(self, template: str, values: Values, at: cst.CSTNode) -> str:
        """Returns the code that a template gives at this node. It raises KeyError if a value is missing."""
        return _PLACEHOLDER.sub(partial(self._fill, values, at), template)

    def spelled(self, dotted: str, at: cst.CSTNode) -> str:
        """Returns the shortest way to write a full name at this node. If no import leads to it, one is added."""
        if dotted.startswith(_BUILTINS):
            return dotted.removeprefix(_BUILTINS)
        spellings = []
        for name in self._visible_names(at):
            meanings = self.meanings.of_name(self.file, name, at)
            for wanted in (dotted, in_tensorflow(dotted)):
                if len(meanings) == 1 and f"{wanted}.".startswith(f"{meanings[0]}."):
                    spellings.append(name + wanted.removeprefix(meanings[0]))
        if spellings:
            return min(spellings, key=lambda spelling: spelling.count("."))
        package = dotted.partition(".")[0]
        return self._add_import(package, at) + dotted.removeprefix(package)

    def _fill(self, values: Values, at: cst.CSTNode, placeholder: re.Match[str]) -> str:
        if placeholder["name"]:
            return self.spelled(placeholder["name"], at)
        value = values[placeholder["value"]]
        if isinstance(value, str):
            return value
        if placeholder["is_owner"] is not None and not isinstance(value, _NEEDS_NO_PARENTHESES):
            return f"({bare_code(value)})"
        return bare_code(value)

    def _visible_names(self, at: cst.CSTNode) -> list[str]:
        """Returns the name that the node itself starts with, and those that the lines above it import."""
        names = re.findall(r"^\w+", code_of(at))
        line = self.tree.lines_of(at).start
        for alias in self.tree.nodes(cst.ImportAlias):
            if self.tree.lines_of(alias).start < line:
                names.append(alias.evaluated_alias or alias.evaluated_name.partition(".")[0])
        return names

    def _add_import(self, package: str, at: cst.CSTNode) -> str:
        """Adds an import of the package, under a name that means nothing else here, and returns that name."""
        scope = self.tree.scopes.get(at)
        name = _USUAL_ALIASES.get(package, package)
        while scope and scope[name] and self.meanings.of_name(self.file, name, at) != [package]:
            name += "_"
        self._new_imports[f"import {package}" if name == package else f"import {package} as {name}"] = None
        return name


def bare_code(node: cst.BaseExpression) -> str:
    """Returns an expression's code without the parentheses that only surround it, as in `shape=(4)`."""
    code = code_of(node)
    if "\n" in code or isinstance(node, cst.Tuple | cst.GeneratorExp | cst.NamedExpr | cst.Yield):
        return code
    return code_of(node.with_changes(lpar=(), rpar=()))


def is_left_alone(rewrite: Rewrite, value: cst.BaseExpression | str) -> bool:
    """Tells whether the rewrite's `unless` exempts this value."""
    if not rewrite.unless or isinstance(value, str):
        return False
    return bool(re.fullmatch(rewrite.unless, bare_code(value), re.DOTALL))


def _place_for_imports(module: cst.Module) -> int:
    """Returns the position in the module's body for new imports.

    They follow the file's first import of TensorFlow or Keras, since a script may set variables before that.
    """
    after_imports = []
    after_frameworks = []
    for number, line in enumerate(module.body, 1):
        if isinstance(line, cst.SimpleStatementLine) and isinstance(line.body[0], Import):
            code = code_of(line.body[0])
            if re.match(r"\w+ +(tensorflow|keras|tf_keras)\b", code):
                after_frameworks.append(number)
            elif "__future__" in code:
                after_imports = [number]
            else:
                after_imports.append(number)
    if places := after_frameworks or after_imports:
        return places[0]
    return 0 if module.get_docstring() is None else 1
