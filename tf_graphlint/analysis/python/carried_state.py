"""Python state that traced code means to hand on from one call to the next."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.python import frozen_state, scopes
from tf_graphlint.analysis.values.context import Trace
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Host, Tensor, Value
from tf_graphlint.analysis.values.objects import Instance, Namespace
from tf_graphlint.source import trees

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_STEADY_PARTS = (ast.Constant, ast.Compare, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Subscript)


def is_handed_on(frame: Frame, holder: Namespace, name: str, target: ast.expr, value: Value) -> bool:
    """Whether the trace has read the slot, and now leaves in it something new for the next call."""
    trace, function, source = frame.context.trace, frame.function, syntax.value_of(frame.statement)
    if not (trace and function and source and (holder, name) in trace.reads):
        return False
    if isinstance(function.node, ast.Lambda) or isinstance(frame.statement, ast.AugAssign):
        return False
    spelling, statements = syntax.dotted(target), list(syntax.own_statements(function.node.body))
    # A second assignment may put the old value back.
    if sum(syntax.dotted(each) == spelling for part in statements for each in syntax.targets_of(part)) > 1:
        return False
    if isinstance(source, ast.UnaryOp) and isinstance(source.op, (ast.Not, ast.USub)):
        return syntax.dotted(source.operand) == spelling
    callee = scopes.library_name(frame.unit, frame.scope, source.func) if isinstance(source, ast.Call) else ""
    if callee == "tf.while_loop" and not (isinstance(value, Tensor) and value.kind == "variable"):
        return spelling in map(syntax.dotted, trees.walk(source))
    is_array = isinstance(value, Instance) and value.role == "tensor_array"
    if not (is_array or (isinstance(value, Tensor) and value.symbolic and not value.pending)):
        return False
    if frozen_state.may_give_same_variable(source, value, frame.site(target)):
        return False
    # What is made of the old value alone, such as a cast, may be the same every time.
    fresh = set(syntax.parameter_names(function.node)[function.is_method :])
    for statement in statements:
        if (assigned := syntax.value_of(statement)) and _values_read(assigned) & fresh:
            fresh |= {each.id for each in syntax.targets_of(statement) if isinstance(each, ast.Name)}
    return not _values_read(source).isdisjoint(fresh)


def _values_read(node: ast.AST) -> set[str]:
    if frozen_state.only_measures(node):
        return set()
    return {node.id} if isinstance(node, ast.Name) else set().union(*map(_values_read, trees.children(node)))


def is_steady(frame: Frame, trace: Trace, test: ast.expr) -> bool:
    """Whether a condition asks only about settings that the trace leaves alone, so it is no "first time"."""
    attributes = _attributes_asked(test)
    for owner, name in attributes or ():
        held = scopes.scope_with(frame.scope, owner).names.get(owner)
        if name == "shape" and isinstance(held, Tensor):
            continue
        # Keras sets `built` itself.
        if not isinstance(held, Instance) or name == "built" or (held, name) in trace.writes:
            return False
        value = held.names.get(name)
        # What is not known may be a cache, unless it is compared as a number.
        is_number = value is UNKNOWN and isinstance(test, ast.Compare) and isinstance(test.ops[0], _ORDERINGS)
        if not (is_number or isinstance(value, (Const, Host))):
            return False
    return bool(attributes)


@syntax.cache_on_node
def _attributes_asked(test: ast.AST) -> list[tuple[str, str]] | None:
    """None if it involves anything but attributes of names and constants."""
    if isinstance(test, ast.Attribute):
        return [(test.value.id, test.attr)] if isinstance(test.value, ast.Name) else None
    if not isinstance(test, _STEADY_PARTS):
        return None
    if isinstance(test, ast.Compare) and any(isinstance(op, (ast.In, ast.NotIn)) for op in test.ops):
        return None
    parts = [_attributes_asked(part) for part in ast.iter_child_nodes(test) if isinstance(part, ast.expr)]
    return None if None in parts else [pair for part in parts for pair in part or ()]
