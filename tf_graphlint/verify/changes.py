"""Which functions differ between two versions of a file."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
_SET_UP = (".__init__", ".build")


class Changes(NamedTuple):
    functions: list[str]
    """Qualified names. New functions, such as inserted helpers, are not among them."""
    set_up: list[str]
    """Constructors and `build` methods. They return nothing, and run whenever another method is verified."""
    elsewhere: bool
    """Whether a statement outside all functions changed, other than an import."""


def changes_between(before: ast.Module, after: ast.Module) -> Changes:
    old, new = _own_code_by_function(before), _own_code_by_function(after)
    changed = [name for name, code in old.items() if new.get(name) != code]
    set_up = [name for name in changed if name.endswith(_SET_UP) and "<locals>" not in name.split(".")[-2]]
    others = [Counter(map(_own_code, filter(_is_own_code, tree.body))) for tree in (before, after)]
    return Changes([name for name in changed if name not in set_up], set_up, bool(others[0] - others[1]))


def definitions_in(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, child
            yield from definitions_in(child, f"{prefix}{child.name}.<locals>.")
        elif not isinstance(child, ast.expr):
            yield from definitions_in(
                child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            )


def _own_code_by_function(tree: ast.Module) -> dict[str, list[object]]:
    found = defaultdict(list)
    for name, node in definitions_in(tree):
        found[name].append(_own_code(node))
    return found


def _own_code(node: object) -> object:
    """A value that is equal for equal code, leaving out the functions and imports inside it."""
    if isinstance(node, list):
        return tuple(_own_code(item) for item in node if _is_own_code(item))
    if isinstance(node, ast.expr):
        return ast.dump(node)
    if isinstance(node, ast.AST):
        return type(node), *(_own_code(value) for _, value in ast.iter_fields(node))
    return node


def _is_own_code(node: object) -> bool:
    return not isinstance(node, Function | ast.Import | ast.ImportFrom)
