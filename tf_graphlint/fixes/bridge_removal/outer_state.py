"""The Python state that a callback reads anew on each call, and that a graph would bake in."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import attr_of, id_of, is_store, method_called, owner_of
from tf_graphlint.knowledge.names import words
from tf_graphlint.source import SourceFile

_CHANGING = words("append extend insert pop remove clear update add discard setdefault sort reverse fill")


def changing_reads(sites: list[Site], sources: Iterable[SourceFile]) -> Iterator[Site]:
    """Code is matched by name alone, since another object of that name only makes the fix unsafe."""
    trees = [source.tree for source in sources]
    for site in sites:
        if is_store(site.node):
            continue
        name = attr_of(site.node) or (id_of(site.node) if _is_outer(site) else "")
        if name and (any(name in _changed_in(tree) for tree in trees) or _is_rebound(site)):
            yield site


def _binds(scope: ast.AST, name: str) -> bool:
    is_parameter = any(isinstance(node, ast.arg) and node.arg == name for node in syntax.own_nodes(scope))
    return is_parameter or bool(_stores(scope, name))


def _stores(scope: ast.AST, name: str) -> list[ast.Name]:
    found = (node for node in syntax.own_nodes(scope) if isinstance(node, ast.Name))
    return [node for node in found if node.id == name and is_store(node)]


def _is_outer(site: Site) -> bool:
    return isinstance(site.node, ast.Name) and not _binds(surroundings.scope_of(site), site.node.id)


def _is_rebound(site: Site) -> bool:
    """Whether the scope that a name belongs to assigns it again, as a loop does."""
    scopes = (*surroundings.FUNCTIONS, ast.Module)
    around = (node for node in surroundings.ancestors_of(site) if isinstance(node, scopes))
    name = id_of(site.node)
    home = next((scope for scope in around if _binds(scope, name)), None)
    stores = _stores(home, name) if home else []
    outer = (node for store in stores for node in surroundings.ancestors_of(site.at(store)))
    return len(stores) > 1 or any(isinstance(node, ast.For | ast.While) for node in outer)


@syntax.cache_on_node
def _changed_in(tree: ast.Module) -> frozenset[str]:
    """The globals, attributes and containers that are changed once they are set up."""
    constructors = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef) and n.name == "__init__")
    setting_up = {node for constructor in constructors for node in ast.walk(constructor)}
    changed: set[str] = set()
    for node in (node for node in ast.walk(tree) if node not in setting_up):
        target: ast.AST | None = None
        if isinstance(node, ast.Global | ast.Nonlocal):
            changed.update(node.names)
        elif isinstance(node, ast.Call) and method_called(node) in _CHANGING:
            target = owner_of(node.func)
        elif isinstance(node, ast.Attribute | ast.Subscript) and is_store(node):
            target = node
        while isinstance(target, ast.Subscript):
            target = target.value
        changed.add(attr_of(target) or id_of(target))
    return frozenset(changed)
