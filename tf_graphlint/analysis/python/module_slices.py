"""The statements of a module that matter for one name, so that an import need not run all of them."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable

from tf_graphlint.analysis import syntax
from tf_graphlint.project.import_scan import SETS_SWITCH

STARS = "*"
_SWITCHES = "<switches>"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _names_in(statement: ast.stmt) -> set[str]:
    """What a simple statement or a definition binds. A name that it only changes starts with a dot."""
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return {_bound_by(alias) for alias in statement.names}
    if isinstance(statement, ast.Expr):
        is_method_call = isinstance(statement.value, ast.Call) and isinstance(
            statement.value.func, ast.Attribute
        )
        return {f".{syntax.base_name(statement.value)}"} if is_method_call else set()
    if isinstance(statement, (ast.For, ast.With)):
        return set(syntax.names_assigned(statement))
    targets = syntax.targets_of(statement)
    return {f"{'' if isinstance(t, ast.Name) else '.'}{syntax.base_name(t)}" for t in targets}


@syntax.cache_on_node
def _index(tree: ast.Module) -> dict[str, set[ast.stmt]]:
    index: dict[str, set[ast.stmt]] = {}
    for statement in syntax.own_statements(tree.body):
        for name in _names_in(statement):
            index.setdefault(name, set()).add(statement)
    return index


@syntax.cache_on_node
def _selections(tree: ast.Module) -> dict[str, list[ast.stmt]]:
    return {}


def statements_for(tree: ast.Module, name: str) -> list[ast.stmt]:
    """Those that bind the name or change its object, under the conditions that they stand under."""
    index, selections = _index(tree), _selections(tree)
    if name in index and name not in selections:
        is_imported = any(isinstance(statement, (ast.Import, ast.ImportFrom)) for statement in index[name])
        wanted = index[name] | (set() if is_imported else index.get(f".{name}", set()))
        rows = [statement.lineno for statement in wanted]
        selections[name] = _pruned(tree.body, rows, lambda statement: _narrowed(statement, name, wanted))
    return selections.get(name, [])


def _narrowed(statement: ast.stmt, name: str, wanted: set[ast.stmt]) -> ast.stmt | None:
    if statement in wanted and isinstance(statement, (ast.Import, ast.ImportFrom)):
        narrower = copy.copy(statement)
        narrower.names = [alias for alias in statement.names if _bound_by(alias) == name]
        return narrower
    return statement if statement in wanted else None


def _pruned(
    body: list[ast.stmt], rows: list[int], keep: Callable[[ast.stmt], ast.stmt | None]
) -> list[ast.stmt]:
    """What `keep` makes of the statements on these rows, inside copies of the `if` and `try` around them."""
    kept: list[ast.stmt] = []
    for statement in body:
        if not any(statement.lineno <= row <= (statement.end_lineno or 0) for row in rows):
            continue
        if isinstance(statement, (ast.If, ast.Try)):
            shell = copy.copy(statement)
            shell.body, shell.orelse = (
                _pruned(statement.body, rows, keep),
                _pruned(statement.orelse, rows, keep),
            )
            if isinstance(shell, ast.Try):
                shell.finalbody = _pruned(shell.finalbody, rows, keep)
                shell.handlers = [_pruned_handler(handler, rows, keep) for handler in shell.handlers]
            kept.append(shell)
        elif isinstance(statement, (ast.For, ast.With, ast.While)):
            kept.append(statement)
        elif simple := keep(statement):
            kept.append(simple)
    return kept


def _pruned_handler(
    handler: ast.ExceptHandler, rows: list[int], keep: Callable[[ast.stmt], ast.stmt | None]
) -> ast.ExceptHandler:
    shell = copy.copy(handler)
    shell.body = _pruned(handler.body, rows, keep) or [ast.copy_location(ast.Pass(), handler)]
    return shell


def switch_statements(tree: ast.Module, text: str) -> list[ast.stmt]:
    """Those that may set a process-wide switch."""
    selections = _selections(tree)
    if _SWITCHES not in selections:
        rows = [text.count("\n", 0, match.start()) + 1 for match in SETS_SWITCH.finditer(text)]
        selections[_SWITCHES] = _pruned(
            tree.body, rows, lambda statement: None if isinstance(statement, _DEFINITIONS) else statement
        )
    return selections[_SWITCHES]
