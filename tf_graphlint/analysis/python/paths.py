"""The premise that code takes on under a Python condition that was not decided."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.python import scopes
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.context import Assumed, Context
from tf_graphlint.analysis.values.immutable import (
    SHAPE_GUARD,
    UNKNOWN,
    KindGuard,
    Origin,
    Shape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.queries import definite
from tf_graphlint.knowledge.names import words
from tf_graphlint.knowledge.premises import Basis

# Keras passes these on every call, and with both values.
_MODE_FLAGS = frozenset({"training", "is_training"})
_PYTHON_TYPES = words("int float bool str list tuple dict", "builtins.")


def tests_mode(test: ast.AST) -> bool:
    match test:
        case ast.Call(func=ast.Attribute(attr="get" | "pop"), args=[ast.Constant(key), *_]):
            return key in _MODE_FLAGS
    return syntax.names_read(test) <= _MODE_FLAGS


def own_conditions(frame: Frame) -> list[Assumed]:
    """The conditions that the running call has assumed itself, as the memo's key has none of a caller's."""
    inherited = len(frame.unit.calls.recording.context.premises)
    return [each for each in frame.context.premises[inherited:] if each.outcome is not None]


def assuming(frame: Frame, condition: Operand, outcome: bool) -> Context:
    """The frame's context once the condition has had this outcome."""
    context, (value, site) = frame.context, condition
    if context.graph_mode:
        # Code that also runs eagerly asks for the mode in too many ways to tell them all.
        return context.but(graph_mode=None)
    if site is None or not context.traced:
        return context
    # Each of these outcomes is known to happen while tracing.
    if (
        value is SHAPE_GUARD
        or (type(value) is KindGuard and value.tensor_if == outcome)
        or tests_mode(site.node)
    ):
        return context
    (node, outcome), names = _without_not(site.node, outcome), frame.scope.names
    read = [definite(names.get(name, UNKNOWN)) for name in syntax.names_read(node)]
    if any(map(_is_guess, read)) and _asks_for_type(frame, node):
        return context.assuming(Basis.TESTED_GUESS, site.at(node), "", outcome)
    is_on_input = any(type(each) is Tensor or type(each) is Shape for each in read)
    otherwise = Basis.OPTION if _is_option(frame, node) else Basis.CONDITION
    return context.assuming(
        Basis.CONDITION_ON_INPUT if is_on_input else otherwise, site.at(node), "", outcome
    )


def _without_not(test: ast.expr | ast.stmt, outcome: bool) -> tuple[ast.expr | ast.stmt, bool]:
    while type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        test, outcome = test.operand, not outcome
    return test, outcome


def note_option(frame: Frame, test: Site, decided: bool | None) -> None:
    """Notes which way a test of parameters or of `self` goes, if that is known, or else both."""
    if not _reads_parameters(frame, test.node):
        return
    options = frame.unit.log.options
    for outcome in (True, False) if decided is None else (decided,):
        node, plain = _without_not(test.node, outcome)
        key = test.at(node), plain
        options[key] = options.get(key) or decided is not None


def _is_guess(value: Value) -> bool:
    return type(value) is Tensor and isinstance(value.origin, Origin) and value.origin.is_guess


def _asks_for_type(frame: Frame, test: ast.AST) -> bool:
    """Whether it hands a Python type to a function, as in `all_are([a, b], int)`."""
    return isinstance(test, ast.Call) and any(
        isinstance(part, ast.Name) and scopes.library_name(frame.unit, frame.scope, part) in _PYTHON_TYPES
        for argument in test.args
        for part in syntax.elements(argument) or [argument]
        if syntax.dotted(test.func) != "isinstance"
    )


def _reads_parameters(frame: Frame, test: ast.AST) -> bool:
    function = frame.function
    return function is not None and syntax.names_read(test).issubset(syntax.parameter_names(function.node))


def _is_option(frame: Frame, test: ast.AST) -> bool:
    """Whoever uses a library sets the parameters of its functions and of its objects' constructors."""
    return _reads_parameters(frame, test) and not frame.unit.project.is_application(frame.unit.root)
