"""Which names a piece of syntax reads from its scope, and which it binds there."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass
class Names:
    reads: set[str] = field(default_factory=set)
    reads_later: set[str] = field(default_factory=set)
    """Read by function bodies, so whenever those are called."""
    binds: set[str] = field(default_factory=set)
    outer: set[str] = field(default_factory=set)
    """Declared `global` or `nonlocal`."""


def names_in(nodes: Iterable[ast.AST | None]) -> Names:
    names = Names()
    for node in nodes:
        if node is not None:
            _collect(node, names)
    return names


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs]
    return [parameter for parameter in [*every, arguments.kwarg] if parameter is not None]


def root_name(node: ast.AST) -> str | None:
    """The `a` of `a.b[0].c()`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _collect(node: ast.AST, names: Names) -> None:
    children: Iterable[ast.AST | None] = ast.iter_child_nodes(node)
    if isinstance(node, ast.Name):
        (names.reads if isinstance(node.ctx, ast.Load) else names.binds).add(node.id)
    elif isinstance(node, ast.alias):
        names.binds.add(node.asname or node.name.partition(".")[0])
    elif isinstance(node, (ast.Global, ast.Nonlocal)):
        names.outer.update(node.names)
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        names.reads.add(node.target.id)
    elif isinstance(node, ast.ExceptHandler) and node.name:
        names.binds.add(node.name)
    elif isinstance(node, (*FUNCTIONS, ast.Lambda)):
        body = names_in([node.body] if isinstance(node, ast.Lambda) else node.body)
        local = body.binds.union(parameter.arg for parameter in parameters(node.args)) - body.outer
        names.reads_later |= (body.reads | body.reads_later | body.outer) - local
        children = [node.args]
        if not isinstance(node, ast.Lambda):
            names.binds.add(node.name)
            children = [node.args, node.returns, *node.decorator_list]
    elif isinstance(node, ast.ClassDef):
        # A class body falls back on the outer scope even for names that it binds, as in `size = size`.
        body = names_in(node.body)
        names.reads |= body.reads
        names.reads_later |= body.reads_later
        names.binds.add(node.name)
        children = [*node.bases, *node.keywords, *node.decorator_list]
    elif isinstance(node, _COMPREHENSIONS):
        inner = names_in(children)
        names.reads |= inner.reads - inner.binds
        names.reads_later |= inner.reads_later - inner.binds
        children = [node.generators[0].iter]
    for child in children:
        if child is not None:
            _collect(child, names)
