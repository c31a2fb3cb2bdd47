"""Python state that traced code means to hand on from one call to the next."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.facts import CachedTensor, Occurrence
from tf_graphlint.analysis.python import frozen_state, scopes
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import Trace
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, Const, Host, Tensor, Value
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


def note_if_cached(frame: Frame, holder: Namespace, target: ast.Attribute, value: Value) -> None:
    """A layer that fills an empty attribute in its first trace finds that graph's tensor in the next."""
    trace, name = frame.context.trace, target.attr
    if not (trace and isinstance(value, Tensor) and value.symbolic and value.kind == "dense"):
        return
    # Where Keras is only taken to trace the layer, an eager call may have come first.
    is_seen = trace.kind in ("construction", "keras") and all(
        p.basis.kind != "traced" for p in frame.context.premises
    )
    is_empty = holder.names.get(name, NONE) == NONE and (holder, name) not in trace.writes
    if not (is_seen and is_empty and isinstance(holder, Instance) and holder.role) or value.pending:
        return
    if holder.created_at < trace.created_at and (guard := _guard_of_filling(frame, target)):
        # The guard itself is no premise, since the attribute is seen to be empty.
        context = frame.context.but(
            premises=tuple(p for p in frame.context.premises if not guard.holds(p.site))
        )
        frame.record(CachedTensor(Occurrence(frame.site(target), context, frame.statement)))


def _asks_if_empty(test: ast.expr, target: ast.Attribute) -> bool:
    match test:
        case ast.Compare(asked, [ast.Is()], [ast.Constant(None)]):
            return syntax.dotted(asked) == syntax.dotted(target)
        case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("hasattr"), [owner, ast.Constant(name)])):
            return (syntax.dotted(owner), name) == (syntax.dotted(target.value), target.attr)
    return False


def _guard_of_filling(frame: Frame, target: ast.Attribute) -> Site | None:
    """The test by which it is set only if it is empty, provided that nothing but a constructor empties it."""
    function = frame.function
    if not (function and function.owner):
        return None
    around = (
        n for n in syntax.own_nodes(function.node) if isinstance(n, ast.If) and frame.statement in n.body
    )
    guard = next((frame.site(node.test) for node in around if _asks_if_empty(node.test, target)), None)
    methods = (node for node in trees.children(function.owner.site.node) if isinstance(node, ast.FunctionDef))
    stores = (
        node
        for method in methods
        for node in trees.walk(method)
        if method.name != "__init__"
        and isinstance(node, ast.Attribute)
        and not isinstance(node.ctx, ast.Load)
    )
    return guard if all(node is target for node in stores if node.attr == target.attr) else None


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
