"""Static shapes that may hold a `None` of which the interpreter does not know."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.immutable import Tensor, Unranked, Value
from tf_graphlint.analysis.values.partial_shapes import dim_at, dynamic_dims
from tf_graphlint.engine.readiness.flow import Flow, arguments_of
from tf_graphlint.engine.readiness.unseen_calls import Gap
from tf_graphlint.knowledge import traceable
from tf_graphlint.source import trees


def unseen_shapes(run: AskedRun, flow: Flow, *, open_batch: bool) -> Iterator[Gap]:
    """A graph that is traced for one call has static shapes, until an op's size depends on values."""
    is_open = False
    for node, seen in run.evaluated.items():
        owner = _shape_owner(node)
        if owner and seen.context.traced and (is_open or open_batch) and flow.may_be_tensor(owner):
            axes = _axes_used(seen.function.node, node)
            doubtful = [axis for axis in axes if axis == 0 or (is_open and axis != -1)]
            if any(_is_unknown(value, axis) for value in flow.values(owner) for axis in doubtful):
                yield seen.site, f"{seen.site.quoted} may hold a dimension that is `None` while tracing"
        is_open = is_open or _opens_a_dimension(node, flow)


def _shape_owner(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Attribute(owner, "shape") | ast.Call(ast.Attribute(owner, "get_shape")):
            return owner
        case ast.Call(function, [owner]) if (syntax.dotted(function) or "").endswith("int_shape"):
            return owner
    return None


def _opens_a_dimension(node: ast.AST, flow: Flow) -> bool:
    for value in flow.values(node):
        shape = value.shape if isinstance(value, Tensor) else None
        if isinstance(shape, Unranked) or not all(dim.is_assumed for dim in dynamic_dims(shape).values()):
            return True
    if not isinstance(node, ast.Call):
        return False
    names = {call.method for call in flow.library_calls[node] if call.callee.startswith(("tf.", "keras."))}
    return bool(names & traceable.SIZED_BY_VALUES) or ("where" in names and len(arguments_of(node)) == 1)


def _is_unknown(value: Value, axis: int) -> bool:
    """The checks judge a dimension that is known to be `None`. A variable has none."""
    if isinstance(value, Tensor):
        return value.symbolic and dim_at(value.shape, axis) is None
    return True


@syntax.cache_on_node
def _parents(function: FunctionNode) -> dict[ast.AST, ast.AST]:
    return {child: node for node in trees.walk(function) for child in trees.children(node)}


def _axes_used(function: FunctionNode, shape: ast.AST) -> list[int]:
    """The axes that are read, where 0 and 1 stand for the first and for all that follow it."""
    parents = _parents(function)
    match parents.get(shape):
        case ast.Attribute(attr="rank" | "ndims") | ast.Call(ast.Name("len")):
            return []
        case ast.Attribute(attr="as_list") as method:
            return _axes_used(function, parents[method])
        case ast.Call(ast.Name("list" | "tuple")) as call:
            return _axes_used(function, call)
        case ast.Subscript(slice=index) if (axis := _literal(index)) is not None:
            return [axis]
        case ast.Subscript(slice=ast.Slice(ast.expr() as lower)) if axis := _literal(lower):
            return [axis]
        case ast.Assign([ast.Tuple(names) | ast.List(names)]):
            read = syntax.names_read(function)
            return [axis for axis, name in enumerate(names) if syntax.dotted(name) in read | {None}]
        case ast.Assign([ast.Name(name)]):
            uses = (each for each in parents if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load))
            later = (use for use in uses if use.id == name and use.lineno > getattr(shape, "lineno", 0))
            return [axis for use in later for axis in _axes_used(function, use)]
    return [0, 1]


def _literal(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return -number
    return None
