"""The parameters of a public call, read from its source, since importing it would slow `--help`.

An option's type, default and meaning stand once: in the signature and the docstring of its call.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pathgen

_parse = cache(ast.parse)


class Parameter(NamedTuple):
    annotation: str
    default: Any
    is_required: bool
    is_positional: bool
    meaning: str


@cache
def parameters_of(call: str) -> dict[str, Parameter]:
    """Return, in order, the parameters of a call such as "sample" or "agents.train"."""
    package, _, name = f"pathgen.{call}".rpartition(".")
    module, function = _definition(package, name)
    assert isinstance(function, ast.FunctionDef)
    # An entry of `Args:` goes on for as long as its lines are indented further.
    entries = re.findall(r"^    (\w+): (.*(?:\n {5}.*)*)", ast.get_docstring(function) or "", re.M)
    meanings = {name: " ".join(text.split()) for name, text in reversed(entries)}
    signature = function.args
    required = [None] * (len(signature.args) - len(signature.defaults))
    defaults = [*required, *signature.defaults, *signature.kw_defaults]
    return {
        argument.arg: Parameter(
            annotation=ast.unparse(argument.annotation) if argument.annotation else "",
            default=default and _value(module, default),
            is_required=default is None,
            is_positional=argument in signature.args,
            meaning=meanings.get(argument.arg, ""),
        )
        for argument, default in zip(signature.args + signature.kwonlyargs, defaults, strict=True)
    }


def _value(module: str, node: ast.expr) -> Any:
    """Evaluate a literal or a named constant. Anything else takes an import after all."""
    try:
        if not isinstance(node, ast.Name):
            return ast.literal_eval(node)
        home, definition = _definition(module, node.id)
        if isinstance(definition, ast.Assign):
            return _value(home, definition.value)
    except ValueError:
        pass
    return eval(ast.unparse(node), vars(import_module(module)))


def _definition(module: str, name: str) -> tuple[str, ast.stmt | None]:
    """Follow a name through imports, to the module and the statement that define it."""
    for statement in _statements(module, name):
        match statement:
            case ast.FunctionDef(name=defined) | ast.Assign([ast.Name(defined)]) if defined == name:
                return module, statement
            case ast.ImportFrom(str(home), aliases) if home.startswith("pathgen"):
                for alias in aliases:
                    if name == (alias.asname or alias.name):
                        return _definition(home, alias.name)
    return module, None


def _statements(module: str, name: str) -> Iterator[ast.stmt]:
    """Yield a module's statements that may define `name`, also from under `if TYPE_CHECKING`."""
    path = Path(pathgen.__file__).parent.joinpath(*module.split(".")[1:])
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    # Two blank lines part a module's definitions. Most need not be parsed.
    for block in file.read_text("utf-8").split("\n\n\n"):
        for statement in _parse(block).body if name in block else ():
            yield from statement.body if isinstance(statement, ast.If) else [statement]
