"""TFG509: a model that is to be converted uses an op that is no builtin of TFLite."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tf_graphlint.analysis.facts import Call, TensorOperator
from tf_graphlint.analysis.shapes.algebra import element_count, is_runtime
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, Const, External, Tensor, Value
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.partial_shapes import dynamic_dims
from tf_graphlint.analysis.values.platform import Platform
from tf_graphlint.analysis.values.queries import definite, leaves, shape_of, tensor_kind
from tf_graphlint.checks.operands import keras_class_run_by, receiver_of
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import tflite
from tf_graphlint.knowledge.names import last_part

RULE = declare("TFG509", "tflite-unsupported", "An op is no builtin of TFLite", default=False)

# The converter works the others out while it converts, when their inputs are constants.
_NEVER_FOLDED = ("tf.print", "tf.random.")
_BRIDGES = ("tf.py_function", "tf.numpy_function")


def is_converted(call: Call) -> bool:
    """Whether the call ends up in the model that `ready` is asked to convert."""
    context = call.context
    if not call.platform.for_tflite or context.saves_layers or call.callee in _BRIDGES:
        return False
    if not context.exported:
        return not context.traced and any(tensor.kind == "keras" for tensor in _tensors(call.arguments))
    return call.callee.startswith(_NEVER_FOLDED) or not all(map(_is_constant, _given(call)))


def _given(call: Call) -> Iterator[Value]:
    return (definite(leaf) for value, _ in call.arguments for leaf in leaves(value))


def _is_constant(value: Value) -> bool:
    return value.static_value or not value.symbolic if isinstance(value, Tensor) else value is not UNKNOWN


def _tensors(arguments: Arguments) -> list[Tensor]:
    found = (definite(leaf) for value, _ in arguments for leaf in leaves(value))
    return [each for each in found if isinstance(each, Tensor) and each.symbolic]


def _variants_of(tensors: list[Tensor], new_axes: int = 0) -> list[str]:
    shapes = [each.shape for each in tensors if isinstance(each.shape, tuple)]
    sizes = [size for shape in shapes for size in shape]
    is_static = len(shapes) == len(tensors) > 0 and all(isinstance(size, int) for size in sizes)
    # A condition comes before the values that it chooses from.
    dtypes = [each.dtype for each in tensors if each.dtype != "bool"] or [each.dtype for each in tensors]
    rank = min(max(map(len, shapes), default=0) + new_axes, 7)
    return [*filter(None, dtypes[:1]), f"rank {rank}", *[tflite.STATIC] * is_static]


def _options(row: tflite.Row, made: Arguments, called: Arguments) -> Iterator[str]:
    for name, place in sorted(tflite.options_of(row)):
        given = called.get(None, name) if place == "call" else made.get(int(place), name)
        if given is not None:
            named = last_part(given.name).removesuffix("_NEIGHBOR") if isinstance(given, External) else given
            text = str(given.value if isinstance(given, Const) else named)
            yield f"{name}@{place}={tflite.plain_equation(text) if name == 'equation' else text.lower()}"


def _layer_of(call: Call) -> Instance | None:
    return receiver_of(call) if call.callee == "layer.__call__" else None


def _has_open_list(call: Call) -> bool:
    """The converter makes one tensor of a list only if it knows the shape of the items and their number."""
    if call.callee != "tensor_array.write" or not (array := receiver_of(call)):
        return False
    may_grow = array.made_with is not None and array.made_with.constant(2, "dynamic_size", False) is True
    return may_grow or bool(dynamic_dims(shape_of(call.arguments.get(1, "value") or UNKNOWN)))


def _conversion_of_map(result: Value) -> tflite.Conversion | None:
    """The results are gathered in a list, whose length may be open."""
    parts = leaves(result)
    if any(axis > 0 for each in parts for axis in dynamic_dims(shape_of(each))):
        return tflite.TENSOR_LIST
    return tflite.Conversion() if parts and all(map(_has_plain_items, parts)) else None


def _has_plain_items(value: Value) -> bool:
    if not (isinstance(value, Tensor) and isinstance(value.shape, tuple)):
        return False
    is_listed = value.dtype is None or value.dtype in tflite.LIST_DTYPES
    return is_listed and element_count(value.shape[1:]) is not None


def _conversion_of_norm(made: Arguments, images: Value, training: Value) -> tflite.Conversion | None:
    """For a `BatchNormalization` of Keras 2 whose `training` is a tensor."""
    shape = shape_of(images)
    if made.positional or made.keywords.keys() & tflite.UNFUSING_OPTIONS or not isinstance(shape, tuple):
        return None
    if len(shape) < 4:
        return tflite.Conversion()
    return tflite.TRAINING_NORM if len(shape) == 4 and is_runtime(training) else None


def _cannot_be_reshaped(tensor: Tensor, axes: Sequence[Value]) -> bool:
    """An index that is longer than the rank needs a reshape first, which takes just one open size."""
    is_long = Const(...) in axes or (tensor.rank is not None and len(axes) > tensor.rank)
    return is_long and len(dynamic_dims(tensor.shape)) > 1


def conversion_of_operator(
    name: str, values: Iterable[Value], axes: Sequence[Value], platform: Platform
) -> tflite.Conversion | None:
    """A subscript first adds its new axes. The converter works out what comes from shapes alone."""
    tensors = [each for each in values if isinstance(each, Tensor) and not _is_constant(each)]
    tensors = [each for each in tensors if not each.static_from_shapes]
    rows = tflite.rows_for(name, platform.versions) if tensors else []
    if NONE in axes and any(_cannot_be_reshaped(each, axes) for each in tensors):
        return tflite.OPEN_SLICE
    variants = _variants_of(tensors, axes.count(NONE))
    return tflite.agreed([tflite.conversion(row, variants) for row in rows]) if rows else tflite.Conversion()


def conversion_of(call: Call) -> tflite.Conversion | None:
    """None where the table does not say."""
    if call.callee == "tf.map_fn":
        return _conversion_of_map(call.result)
    if _has_open_list(call):
        return tflite.TENSOR_LIST
    layer, flag = receiver_of(call), call.arguments.get(1, "training")
    is_norm = layer and layer.keras == 2 and keras_class_run_by(call) == "keras.layers.BatchNormalization"
    if layer and is_norm and isinstance(flag, Tensor):
        return _conversion_of_norm(layer.made_with or Arguments(), call.arguments.first, flag)
    if layer and call.callee == "layer.__call__":
        return conversion_of_layer(layer, call.arguments, call.platform)
    if layer and (base := keras_class_run_by(call)):
        training = dict(zip(["training"], call.arguments.positional[1:], strict=False))
        called = replace(call.arguments, keywords=training | call.arguments.keywords)
        return _look_up(base, layer.made_with or Arguments(), called, call.platform)
    return _look_up(call.callee, call.arguments, call.arguments, call.platform)


def conversion_of_layer(layer: Instance, called: Arguments, platform: Platform) -> tflite.Conversion | None:
    made = layer.made_with or Arguments()
    own = _look_up(layer.library_class, made, called, platform)
    activation = made.get(0 if layer.library_class.endswith(".Activation") else None, "activation")
    if own and own.is_builtin and isinstance(activation, External):
        return _look_up(activation.name, Arguments(), Arguments(), platform)
    return own


def _look_up(name: str, made: Arguments, called: Arguments, platform: Platform) -> tflite.Conversion | None:
    # The kernel is chosen by the first operand, even if that is a constant, as a table of `tf.gather` is.
    first = definite(called.first)
    constants = [first] if isinstance(first, Tensor) and not first.symbolic and first.dtype else []
    rows, variants = tflite.rows_for(name, platform.versions), _variants_of(constants + _tensors(called))
    # The position of an option differs between versions, so each row is asked in its own terms.
    found = [tflite.conversion(row, [*variants, *_options(row, made, called)]) for row in rows]
    return tflite.agreed(found)


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    conversion = conversion_of(call) if is_converted(call) else None
    if conversion is None or conversion.is_builtin:
        return None
    layer = _layer_of(call)
    name = f"`{last_part(layer.library_class)}`" if layer else call.quoted
    return _problem(name, conversion, layer.site.callee if layer and not call.direct else call.site.callee)


@checks(RULE, TensorOperator)
def check_operator(fact: TensorOperator) -> Problem | None:
    context = fact.context
    builds = not context.traced and "keras" in map(tensor_kind, fact.values)
    if not (builds or (context.exported and not context.saves_layers)):
        return None
    # Without an open size it may be a table of offsets or positions, which the converter works out.
    if not any(dynamic_dims(shape_of(value)) for value in fact.values):
        return None
    conversion = conversion_of_operator(fact.name, fact.values, fact.axes, fact.platform)
    if conversion is None or conversion.is_builtin:
        return None
    problem = _problem(fact.site.quoted, conversion, fact.site)
    if conversion is tflite.OPEN_SLICE:
        return replace(problem, advice="with several open sizes, add the axes by `tf.expand_dims`")
    return problem


def _problem(name: str, conversion: tflite.Conversion, site: Site) -> Problem:
    option, _, rest = conversion.variant.partition("@")
    if rest:
        name += f" with `{option}={rest.partition('=')[2]}`"
    elif option:
        name += f" on a tensor of {option if option.startswith('rank') else f'`{option}`'}"
    ops = " and ".join(f"`{op}`" for op in conversion.ops)
    if not conversion.is_possible:
        message, advice = f"TFLite cannot convert {name}", "use other ops, or do this step outside the model"
    else:
        message = f"{name} needs `SELECT_TF_OPS`, since TFLite has no builtin for {ops}"
        advice = "use other ops, or add `tf.lite.OpsSet.SELECT_TF_OPS` to the converter's `supported_ops`"
    return Problem(
        message,
        f"convert with a fixed batch size, {advice}" if conversion.converts_if_static else advice,
        "ConverterError",
        "converting raises `ConverterError`",
        site=site,
    )
