"""Python state that a function reads, which a fix would let a graph bake in."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.objects import Class
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.scopes.node_parts import attr_of, body_of, id_of, owner_of

_SETTING_UP = ("__init__", "build")


def check(change: Change) -> None:
    """Raises `NoFix` where code that failed while tracing would run on with the first value of a counter."""
    for method in change.functions if change.fails_today else ():
        updates = dict(_eager_updates(change, method))
        nodes = ast.walk(method.node) if updates else ()
        for node in (node for node in nodes if isinstance(node, ast.Attribute)):
            if update := updates.get(_own_attribute(method.node, node)):
                reason = f"the graph would keep the first value of {method.at(node).quoted}, which changes"
                raise NoFix(reason, update)


def _eager_updates(change: Change, method: Site) -> Iterator[tuple[str, Site]]:
    """`+=` rebinds an attribute whatever it holds, so a graph never sees it."""
    owners = {entry.function.owner for entry in change.index.entries.get(method.node, ())}
    classes = {each.site for owner in owners if owner for each in owner.mro if isinstance(each, Class)}
    methods = {
        site.at(node): node
        for site in sorted(classes, key=lambda site: site.span)
        for node in body_of(site.node)
        if isinstance(node, ast.FunctionDef)
    }
    setting_up = [each for each in methods.values() if each.name in _SETTING_UP]
    named = {_own_attribute(each, node) for each in setting_up for node in ast.walk(each)}
    for site, other in methods.items():
        is_traced = any(entry.context.traced for entry in change.index.entries.get(other, ()))
        if not (is_traced or other in setting_up or other.name in named):
            updates = (node for node in ast.walk(other) if isinstance(node, ast.AugAssign))
            found = ((_own_attribute(other, node.target), site.at(node)) for node in updates)
            yield from ((name, update) for name, update in found if name)


def _own_attribute(method: ast.AST, node: ast.AST) -> str:
    """The `step` of `self.step`."""
    parameters = syntax.parameter_names(method) if isinstance(method, ast.FunctionDef) else ()
    return attr_of(node) if id_of(owner_of(node)) == next(iter(parameters), None) else ""
