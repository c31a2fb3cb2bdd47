"""The helper functions in `snippets`, read as text: the linter never imports TensorFlow."""

from __future__ import annotations

import ast
import builtins
import copy
import re
from functools import cache
from pathlib import Path

from tf_graphlint.analysis import syntax
from tf_graphlint.knowledge import helper_module

_WIDTH = 88


def files_by_function(folder: Path) -> dict[str, Path]:
    """The file of each top-level function. It runs at import, so it searches the text and parses nothing."""
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("*.py")):
        for name in re.findall(r"(?m)^def (\w+)", path.read_text(encoding="utf-8")):
            if name in found:
                raise ValueError(f"the helper `{name}` is defined in {found[name].name} and in {path.name}")
            found[name] = path
    return found


FILES = files_by_function(Path(__file__).parents[1] / "snippets")


@cache
def _definition(name: str) -> tuple[ast.FunctionDef, str]:
    text = FILES[name].read_text(encoding="utf-8")
    node = next(n for n in ast.parse(text).body if isinstance(n, ast.FunctionDef) and n.name == name)
    return node, ast.get_source_segment(text, node) or ""


def source_of(name: str, alias: str = "tf") -> str:
    return re.sub(r"(?<![\w.])tf\.", f"{alias}.", _definition(name)[1])


def self_contained(name: str) -> str:
    """A helper that imports TensorFlow when it is called. It has no annotations, as they would name `tf`."""
    node, text = _definition(name)
    parameters = copy.deepcopy(node.args)
    for parameter in ast.walk(parameters):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    listed = ast.unparse(parameters).replace("'", '"')
    header = f"def {name}({listed}):\n"
    if len(header) > _WIDTH:
        header = f"def {name}(\n    {listed}\n):\n"
    docstring, end, rest = text[text.index('    """') :].partition('"""\n')
    return header + docstring + end + "    import tensorflow as tf\n\n" * ("tf." in rest) + rest


def gives_int_or_tensor(name: str) -> bool:
    """Whether the static shape decides, while tracing, which of the two it returns."""
    returns = _definition(name)[0].returns
    return returns is not None and "int | tf.Tensor" in ast.unparse(returns)


def builtins_of(name: str) -> frozenset[str]:
    return syntax.names_read(_definition(name)[0]) & frozenset(dir(builtins))


@cache
def with_dependencies(name: str, imported: frozenset[str] = frozenset()) -> tuple[str, ...]:
    """A helper after the helpers that it calls, without those that are imported."""
    if name in imported:
        return ()
    called = sorted(syntax.names_read(_definition(name)[0]) & FILES.keys() - {name})
    needed = (each for other in called for each in with_dependencies(other, imported))
    return tuple(dict.fromkeys([*needed, name]))


def length_of(name: str) -> int:
    """In lines, with the helpers that it calls."""
    return sum(source_of(needed).count("\n") + 1 for needed in with_dependencies(name))


def is_unchanged(name: str, definition: ast.AST) -> bool:
    """Whether a definition is this helper, but for what a formatter may change."""
    return isinstance(definition, ast.FunctionDef) and _essence(definition) == _essence(_definition(name)[0])


def _essence(function: ast.FunctionDef) -> list[str]:
    code = function.body[ast.get_docstring(function) is not None :]
    parts = [*function.decorator_list, *function.args.defaults, *code]
    return [*syntax.parameter_names(function), *map(ast.dump, parts)]


@syntax.cache_on_node
def imports_in(tree: ast.Module) -> list[ast.ImportFrom]:
    """A file's import from a module of helpers: one statement, or one in each branch of an `if`."""
    for statement in tree.body:
        is_choice = isinstance(statement, ast.If) and syntax.dotted(statement.test) == "__package__"
        found = [
            part
            for part in (syntax.own_statements([statement]) if is_choice else [statement])
            if isinstance(part, ast.ImportFrom)
            and (part.module or "").rpartition(".")[2].startswith(helper_module.NAME)
        ]
        if found:
            return found
    return []


def imported_by(tree: ast.Module) -> frozenset[str]:
    return frozenset(alias.name for each in imports_in(tree) for alias in each.names if not alias.asname)
