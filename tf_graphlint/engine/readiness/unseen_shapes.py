"""Static shapes that may hold a `None` of which the interpreter does not know."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.immutable import DynamicDim, Tensor, Unranked, Value
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.partial_shapes import dim_at, dynamic_dims
from tf_graphlint.engine.readiness.flow import Flow, arguments_of
from tf_graphlint.engine.readiness.unseen_calls import Gap
from tf_graphlint.knowledge import keras_api, traceable, xla
from tf_graphlint.source import trees

_MEASURES = ("shape", "size", "rank", "int_shape", "len")


def unseen_shapes(run: AskedRun, flow: Flow, *, open_batch: bool) -> Iterator[Gap]:
    """A graph that is traced for one call has static shapes, until an op's size depends on values."""
    traced = {node: seen for node, seen in run.evaluated.items() if seen.context.traced}
    openers = {node for node in traced if opens_a_dimension(node, flow)}
    for node, seen in traced.items() if openers or open_batch else ():
        owner, axes = _shape_needed(node, seen.function.node, flow)
        if owner is None or not flow.may_be_tensor(owner):
            continue
        is_open = bool(openers) and not openers.isdisjoint(flow.origins(owner))
        doubtful = [axis for axis in axes if is_open or (axis == 0 and open_batch)]
        # A layer takes a `None` once it is built, so no check judges that.
        is_layer = isinstance(node, ast.Call) and any(isinstance(v, Instance) for v in flow.values(node.func))
        if any(_is_unknown(value, axis, is_layer) for value in flow.values(owner) for axis in doubtful):
            quoted = seen.site.at(owner).quoted
            yield seen.site, f"the shape of {quoted} is needed, and may hold a `None` while tracing"


def _shape_needed(node: ast.AST, function: FunctionNode, flow: Flow) -> tuple[ast.expr | None, list[int]]:
    """The tensor whose static shape the expression takes, and the axes that it needs."""
    match node:
        case ast.Attribute(owner, "shape") | ast.Call(ast.Attribute(owner, "get_shape")):
            return owner, _axes_used(function, node)
        case ast.Call(callee, [owner]) if (syntax.dotted(callee) or "").endswith("int_shape"):
            return owner, _axes_used(function, node)
        case ast.Call(callee, [owner, *_]):
            layers = {each.library_class for each in flow.values(callee) if isinstance(each, Instance)}
            if not layers.isdisjoint(keras_api.LAYERS_WITH_WEIGHTS | {"keras.Sequential"}):
                return owner, [-1]
            if any(call.method == "unstack" for call in flow.library_calls[node]):
                return owner, [0, -1]
    return None, []


def opens_a_dimension(node: ast.AST, flow: Flow) -> bool:
    if isinstance(node, ast.Call) and any(map(_is_open, flow.values(node))):
        given = (part for each in (node.func, *arguments_of(node)) for part in flow.contents(each))
        if not any(map(_is_open, given)) and not flow.entered_at[node]:
            return True
    if isinstance(node, ast.Subscript) and flow.may_be_tensor(node.value):
        indices = syntax.flattened(node.slice)
        slices = [each for each in indices if isinstance(each, ast.Slice)]
        bounds = [bound for each in slices for bound in (each.lower, each.upper, each.step) if bound]
        masks = [value for each in indices for value in flow.values(each) if isinstance(value, Tensor)]
        return any(each.dtype in ("bool", None) for each in masks) or any(
            _is_data(each, flow) for each in bounds
        )
    for call in flow.library_calls[node] if isinstance(node, ast.Call) else ():
        is_op = call.callee.startswith(("tf.", "keras.", "tensor.", "tensor_array."))
        is_mask = call.method == "where" and len(list(call.arguments)) == 1
        if is_op and (is_mask or call.method in traceable.SIZED_BY_VALUES):
            return True
        sizes = (call.arguments.operand(at, name) for name, at in xla.CONSTANTS.get(call.callee, {}).items())
        if any(size and size.site and _is_data(size.site.node, flow) for size in sizes):
            return True
    return False


def _is_open(value: Value) -> bool:
    shape = value.shape if isinstance(value, Tensor) else None
    return isinstance(shape, Unranked) or not all(dim.is_assumed for dim in dynamic_dims(shape).values())


def _is_data(size: ast.AST, flow: Flow) -> bool:
    """TensorFlow works a size out while tracing if it comes from static shapes alone."""

    def measures(node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and (syntax.dotted(node.func) or "").rpartition(".")[2] in _MEASURES

    ends = [node for node in flow.origins(size, stop=measures) if not measures(node)]
    return any(
        isinstance(node, ast.Call) and flow.may_be_tensor(node) and not _is_cast(node) for node in ends
    )


def _is_cast(call: ast.Call) -> bool:
    return (syntax.dotted(call.func) or "").rpartition(".")[2] in ("stack", "concat", "cast", "constant")


def _is_unknown(value: Value, axis: int, counts_none: bool) -> bool:
    """The checks judge a dimension that is known to be `None`. A variable has none."""
    if isinstance(value, Tensor):
        dim = dim_at(value.shape, axis)
        return value.symbolic and (dim is None or (counts_none and isinstance(dim, DynamicDim)))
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
