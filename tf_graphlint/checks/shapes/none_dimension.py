"""TFG203: a dimension that is `None` while tracing is used as a number."""

from __future__ import annotations

import ast
from dataclasses import replace

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Operation, Subscript
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Const, DynamicDim, NoneDimValue, Shape, Tensor, Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.partial_shapes import dim_at
from tf_graphlint.analysis.values.queries import definite, integer, leaves, tensor_kind
from tf_graphlint.checks.operands import receiver_of
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api, numpy_functions, tf_argument_needs, tf_ops
from tf_graphlint.knowledge.names import last_part

RULE = declare("TFG203", "none-dimension", "A dimension that is `None` while tracing is used as a number")

_NEED_NUMBERS = frozenset(f"builtins.{name}" for name in ("range", "int", "float", "min", "max", "round"))
_REFUSE_NONE = (
    *("tensor.assign", "layer.add_weight", "model.add_weight"),
    *("op_generator.normal", "op_generator.uniform", "op_generator.truncated_normal"),
    *tf_argument_needs.TAKE_SIZES_BY_KEYWORD,
)


def _dynamic_in(operands: list[Operand]) -> Operand | None:
    for value, site in operands:
        for leaf in leaves(value):
            if isinstance(leaf, NoneDimValue):
                return Operand(leaf, site)
    return None


def _origin_notes(origin: Site | None) -> tuple[tuple[str, Site], ...]:
    return (("the dimension is left open here", origin),) if origin else ()


def _owner_of(read: Site) -> Site:
    """The `x` of `x.shape`, `x.get_shape()` or `K.int_shape(x)`."""
    if isinstance(read.node, ast.Call) and read.node.args:
        return read.at(read.node.args[0])
    return read.at(syntax.owner_of(read.callee.node) or read.callee.node)


def _problem(
    dimension: Operand | None, use: str, raises: str | None = "TypeError", consequence: str | None = None
) -> Problem | None:
    if dimension is None or not isinstance(dim := dimension.value, NoneDimValue):
        return None
    owner = _owner_of(dim.read)
    is_read_here = dimension.site and dimension.site.holds(dim.read)
    reads = () if is_read_here else (("the static shape is read here", dim.read),)
    return Problem(
        f"dimension {dim.axis} of {owner.quoted} is `None` while tracing, but {use}",
        "read it from `tf.shape`, which has the size at run time",
        raises,
        consequence,
        culprit=Operand(dim),
        notes=reads + _origin_notes(dim.origin),
        cause=dim.read,
        dynamic_from=dim.origin,
    )


def _dynamic_among(call: Call, table: dict[str, tf_argument_needs.Parameters]) -> Operand | None:
    return _dynamic_in([operand for _, operand in call.arguments.among(table.get(call.callee, {}))])


def _converted(call: Call) -> Operand | None:
    """An op makes a tensor of its operands, and of any list. Only an option may be `None` by itself."""
    op = tf_ops.op_named(call.callee)
    if op is None or call.callee in tf_argument_needs.TAKE_OPEN_SHAPES:
        return None
    operands = call.arguments.positional[: 2 if op.shape == "broadcast" else 1]
    return _dynamic_in(operands + [each for each in call.arguments if type(each.value) in (Sequence, Shape)])


@checks(RULE, Operation)
def check_operation(operation: Operation) -> Problem | None:
    direct = [operand for operand in operation.operands if isinstance(definite(operand.value), NoneDimValue)]
    is_dense = any(tensor_kind(operand.value) == "dense" for operand in operation.operands)
    # A tensor converts the list that it is combined with, and cannot convert a None in it.
    dimension = _dynamic_in(operation.operands if is_dense else direct)
    if dimension is None or operation.operator in (ast.In, ast.NotIn):
        return None
    if operation.operator not in (ast.Eq, ast.NotEq):
        meets_tensor = any(isinstance(operand.value, Tensor) for operand in operation.operands)
        return _problem(dimension, "is used as a number", SOME_ERROR if meets_tensor else "TypeError")
    # Generic code compares a size that may be None on purpose, and then just takes the general path.
    is_decoded = isinstance(dimension.value, NoneDimValue) and dimension.value.from_decode
    if is_decoded and any((integer(operand.value) or 0) > 0 for operand in operation.operands):
        return _problem(dimension, "is compared with a number", None, "gives the same answer for every input")
    return None


@checks(RULE, Call)
def check_call(call: Call) -> Problem | None:
    callee = call.callee
    if not _dynamic_in(call.operands):
        return None
    use = f"{call.quoted} needs a number" if call.direct else "is used as a number"
    if callee in _NEED_NUMBERS or callee in numpy_functions.FAIL_ON_NONE or callee.startswith("math."):
        return _problem(
            _dynamic_in(call.operands), use, SOME_ERROR if callee.startswith("np.") else "TypeError"
        )
    if callee.startswith(_REFUSE_NONE):
        return _problem(_dynamic_in(list(call.arguments)), use, SOME_ERROR)
    if size := _dynamic_among(call, tf_argument_needs.SIZES) or _converted(call):
        return _problem(size, use, SOME_ERROR)
    if weight := call.arguments.keywords.get("sample_weight"):
        return _problem(weight, "is used as a weight", None, "`None` counts as no weight at all")
    bound = _dynamic_among(call, tf_argument_needs.SIZES_WHERE_NONE_IS_SILENT)
    return _problem(bound, "is used as a bound", None, "`None` counts as no bound at all")


@checks_calls(RULE, keras_api.NEED_SIZES)
def check_layer_settings(call: Call) -> Problem | None:
    given = call.arguments
    settings = [*given.positional, *(each for name, each in given.keywords.items() if "input" not in name)]
    problem = _problem(_dynamic_in(settings), f"{call.quoted} needs a number", SOME_ERROR)
    advice = "give the input a static size there, or use an op that takes the size from `tf.shape`"
    return problem and replace(problem, advice=advice)


@checks_calls(RULE, "keras.layers.Reshape")
def check_target_shape(call: Call) -> Problem | None:
    """Keras 3 works one open size out from the others."""
    target = call.arguments.operand(0, "target_shape")
    sizes = leaves(target.value) if target else []
    count = sum(isinstance(size, NoneDimValue) or integer(size) == -1 for size in sizes)
    if target is None or (call.keras != 2 and count < 2):
        return None
    problem = _problem(_dynamic_in([target]), f"{call.quoted} needs a number", SOME_ERROR)
    return problem and replace(problem, advice="write -1 for one open size, and use `tf.reshape` for several")


def _none_dim(value: Value | None, axis: int) -> DynamicDim | None:
    shape = value.shape if isinstance(value, Tensor) and value.symbolic and value.single else None
    dim = dim_at(shape, axis)
    return dim if isinstance(dim, DynamicDim) else None


@checks_calls(RULE, "tf.unstack", "tf.split")
def check_parts(call: Call) -> Problem | None:
    """A graph has to know how many results there are."""
    is_split = call.callee == "tf.split"
    if call.arguments.get(3 if is_split else 1, "num"):
        return None
    operand, axis = call.arguments.operand(0, "value"), integer(call.arguments.get(2, "axis") or Const(0))
    if is_split:
        operand, axis = call.arguments.operand(1, "num_or_size_splits"), 0
    tensor = call.tensor(operand)
    if operand is None or tensor is None or axis is None or not (dim := _none_dim(tensor, axis)):
        return None
    return Problem(
        f"dimension {axis} of {operand.quoted} is `None` while tracing, but {call.quoted} needs its size",
        "pass `num`, or " + ("use a `tf.RaggedTensor`" if is_split else "go through it with `tf.map_fn`"),
        "ValueError",
        culprit=Operand(tensor.but(origin=None)),
        notes=_origin_notes(dim.origin),
        dynamic_from=dim.origin,
    )


@checks_calls(RULE, "layer.__call__")
def check_layer(call: Call) -> Problem | None:
    """A layer makes its kernel on its first call, from the last dimension of its input."""
    layer = receiver_of(call)
    if layer is None or layer.library_class not in keras_api.NEED_LAST_DIMENSION:
        return None
    inputs = call.arguments.first
    dim = _none_dim(inputs, -1)
    # An input of one dimension has only the batch, to which Keras may add an axis.
    is_vector = isinstance(inputs, Tensor) and inputs.rank == 1
    if dim is None or dim.is_assumed or is_vector or layer.keras_state.first_input is not inputs:
        return None
    if layer.made_with and layer.made_with.get(None, "data_format"):
        return None
    trace = call.context.trace
    is_older = trace is not None and trace.kind == "function" and layer.created_at < trace.created_at
    return Problem(
        f"the last dimension of the input is `None`, but `{last_part(layer.library_class)}` needs it "
        "to make its weights",
        "fix that dimension with `tf.ensure_shape`, or where the tensor is made",
        SOME_ERROR,
        "building the layer raises an error",
        culprit=Operand(inputs.but(origin=None)) if isinstance(inputs, Tensor) else None,
        unbuilt=layer.site.callee if is_older and call.context.assumption else None,
        notes=_origin_notes(dim.origin),
        dynamic_from=dim.origin,
    )


@checks(RULE, Subscript)
def check_subscript(subscript: Subscript) -> Problem | None:
    bound = _dynamic_in(subscript.bounds)
    dim, container = bound and bound.value, subscript.container.site
    # Slicing a tensor up to its own size changes nothing either way.
    if isinstance(dim, NoneDimValue) and container and not dim.read.text.startswith(f"{container.text}."):
        return _problem(bound, "bounds a slice", None, "`None` counts as no bound, so nothing is cut off")
    return None
