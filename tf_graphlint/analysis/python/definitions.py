"""`def`, `lambda` and `class`, with their decorators."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import EXPRESSIONS, STATEMENTS
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.python import classes, scopes, variables
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.objects import (
    Class,
    Descriptor,
    Function,
    Instance,
    Module,
    Partial,
    Wrapper,
    function_in,
)
from tf_graphlint.analysis.values.queries import definite
from tf_graphlint.knowledge import decorators

_CALLABLES = (Function, Wrapper, Descriptor, Partial, Instance)


@EXPRESSIONS.on(ast.Lambda)
def _function(frame: Frame, node: FunctionNode) -> Function:
    scope = frame.scope
    defaults = {name: frame.evaluate(value) for name, value in syntax.parameter_defaults(node)}
    owner = scope.of_class or (frame.function.owner if frame.function else None)
    while scope.of_class and scope.parent:
        scope = scope.parent
    scope.captured = True
    function = Function(node, frame.source, scope, defaults, frame.context.converted is True, owner)
    function.is_method = frame.scope.of_class is not None
    definitions = frame.unit.definitions
    is_root = frame.source.path == frame.unit.root
    if is_root and not isinstance(node, ast.Lambda) and node not in definitions.functions:
        definitions.functions[node] = function
        if frame.context.traced:
            definitions.while_tracing[function] = frame.context
    return function


@STATEMENTS.on(ast.FunctionDef, ast.AsyncFunctionDef)
def _def(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    value: Value = _function(frame, node)
    for decorator in reversed(node.decorator_list):
        call = frame.invocation(frame.site(decorator))
        decorated = call.call(frame.evaluate(decorator), Arguments.of(value))
        if isinstance(decorated, _CALLABLES):
            value = decorated
        elif definite(decorated) is not value:
            _hide(frame, value, decorator)
    _define(frame, node, value)
    return True


def _define(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, value: Value) -> None:
    scope, made = frame.scope, value if isinstance(value, Class) else function_in(value)
    earlier = scope.names.get(node.name) if isinstance(scope, Module) else None
    if made and earlier and (isinstance(earlier, Class) or function_in(earlier)):
        frame.unit.definitions.superseded.append((made.created_at, node.name, earlier))
    variables.bind(frame, node.name, value, node)


def _hide(frame: Frame, value: Value, decorator: ast.expr) -> None:
    """A decorator that was not seen through is taken to call the function, but not on every call."""
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    name = scopes.library_name(frame.unit, frame.scope, named) or syntax.dotted(named) or ""
    # A `tf.function` traces its function whatever is wrapped around it.
    is_traced = isinstance(value, Wrapper) and value.kind == "function"
    if (function := function_in(value)) and not is_traced and not decorators.is_harmless(name):
        function.hidden_by = frame.site(named)


@STATEMENTS.on(ast.ClassDef)
def _class(frame: Frame, node: ast.ClassDef) -> bool:
    _define(frame, node, classes.define(frame, node))
    return True
