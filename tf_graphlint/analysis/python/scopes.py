"""Finding what a name means."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.python import modules
from tf_graphlint.analysis.values.immutable import UNKNOWN, External, Value
from tf_graphlint.analysis.values.objects import Imported, Module, Scope


def scope_with(scope: Scope, name: str) -> Scope:
    """The scope that binds a name, else the module's."""
    while name not in scope.names and scope.parent:
        scope = scope.parent
    return scope


def found_in(unit: Unit, scope: Scope, name: str) -> Value:
    value = scope.names.get(name)
    if value is None and isinstance(scope, Module):
        value = modules.demand(unit, scope, name) or modules.starred(unit, scope, name)
    if value is None:
        return modules.builtin(name)
    return modules.resolved(unit, value) if type(value) is Imported else value


def library_name(unit: Unit, scope: Scope, node: ast.expr) -> str:
    """The canonical name of a dotted expression such as `tf.nn.relu`, without running anything."""
    if isinstance(node, ast.Attribute):
        parent = library_name(unit, scope, node.value)
        value = modules.member_of_library(unit, External(parent), node.attr) if parent else UNKNOWN
    elif isinstance(node, ast.Name):
        value = found_in(unit, scope_with(scope, node.id), node.id)
    else:
        return ""
    return value.name if isinstance(value, External) else ""
