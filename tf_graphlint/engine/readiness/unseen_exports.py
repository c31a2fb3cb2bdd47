"""What may stop an export or a conversion to TFLite, though no check can tell."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import Call, Entered
from tf_graphlint.analysis.models.tensorflow import saved_objects
from tf_graphlint.analysis.shapes.algebra import element_count
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.captures import captures_of
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor, Value
from tf_graphlint.analysis.values.objects import Class, Instance, Sequence
from tf_graphlint.analysis.values.platform import Platform
from tf_graphlint.analysis.values.queries import lineage_of, tensor_kind
from tf_graphlint.checks.platforms import tflite_unsupported as lite
from tf_graphlint.engine.readiness.flow import Flow, arguments_of, contents, is_symbolic
from tf_graphlint.engine.readiness.unseen_calls import Gap
from tf_graphlint.engine.readiness.unseen_shapes import opens_a_dimension
from tf_graphlint.knowledge import keras_api, tflite, traceable
from tf_graphlint.knowledge.names import last_part, words
from tf_graphlint.source import trees

_REORDERING = words("insert pop remove reverse sort clear")
_MAKE_OPS = (
    "tf.",
    "keras.",
    "tfa.",
    "table.",
    "tensor_array.",
    "op_generator.",
    "tensor.assign",
    "tensor.to_",
)
_MAKE_NO_OPS = (
    "tf.nest.",
    "keras.tree.",
    "tf.name_scope",
    "keras.name_scope",
    "tf.TensorSpec",
    "keras.Input",
)
_INDICES = {
    "tf.gather": (1, "indices"),
    "tf.gather_nd": (1, "indices"),
    "tf.nn.embedding_lookup": (1, "ids"),
    "tf.one_hot": (0, "indices"),
}
_NOT_KNOWN = "is not known to convert to TFLite"


def unseen_in_export(run: AskedRun) -> Iterator[Gap]:
    for owner in (each for each in run.saved if isinstance(each, Instance) and each.keras != 3):
        for name, value in owner.names.items():
            if isinstance(value, Sequence) and any(map(saved_objects.is_trackable, contents(value))):
                yield from _reordered(owner, name)
            if owner.keras == 2 and isinstance(value, Instance) and value.role == "table":
                yield value.site, "`model.export` of Keras 2 refuses this table, though `save` takes it"
    for call in (fact for fact in run.facts if type(fact) is Call and not fact.context.traced):
        if _may_capture(call):
            yield call.site.callee, f"{call.quoted} may put a variable into the model that no layer holds"
    yield from _indexed_by_input(run)


def _indexed_by_input(run: AskedRun) -> Iterator[Gap]:
    """Keras 3 keeps only the shapes of a model's inputs, and `tf.saved_model.save` traces it on floats."""
    inputs: list[Value] = []
    for fact in run.facts:
        if type(fact) is Entered and fact.function.name == "call":
            model, *given = [*fact.parameters.values()] or [UNKNOWN]
            if isinstance(model, Instance) and model.role == "model" and model.keras != 2:
                inputs += (leaf for value in given[:1] for leaf in contents(value) if is_symbolic(leaf))
        elif type(fact) is Call and (place := _INDICES.get(fact.callee)):
            indices = fact.arguments.get(*place)
            if any(indices is each for each in inputs):
                yield fact.site.callee, f"{fact.quoted} needs integers, and Keras 3 saves a model on floats"


def _may_capture(call: Call) -> bool:
    """Layers and the ops that are known to keep a variable are judged by where their results go."""
    given = [value for value, _ in call.arguments]
    if call.callee == "model.add_loss":
        return bool(captures_of(given))
    is_open = tensor_kind(call.result) == "keras" and not (
        call.receiver or keras_api.keeps_variables(call.callee)
    )
    return is_open and captures_of(given, call.site) != captures_of(given)


def _reordered(owner: Instance, name: str) -> Iterator[Gap]:
    """TensorFlow saves a list of layers only if they were all appended."""
    for kin in (each for each in lineage_of(owner.type) if isinstance(each, Class)):
        for node in trees.walk(kin.site.node):
            match node:
                case ast.Call(ast.Attribute(target, method)) if method in _REORDERING:
                    pass
                case ast.Subscript(target, ctx=ast.Store() | ast.Del()):
                    pass
                case _:
                    continue
            if syntax.dotted(target) == f"self.{name}":
                yield kin.site.at(target), f"`self.{name}` cannot be saved once this has changed its order"


def unseen_in_tflite(run: AskedRun, flow: Flow) -> Iterator[Gap]:
    tensors = (each for node in run.evaluated for each in flow.values(node) if isinstance(each, Tensor))
    highest = max((len(each.shape) for each in tensors if isinstance(each.shape, tuple)), default=0)
    for call in run.facts:
        if type(call) is not Call or not lite.is_converted(call):
            continue
        receiver = call.receiver.value if call.receiver else None
        if call.callee == "layer.call" and lite.conversion_of(call) is None:
            yield call.site.callee, f"{call.quoted} {_NOT_KNOWN}"
        elif call.callee == "tf.map_fn" and _may_hide_open_sizes(run, flow):
            yield call.site.callee, f"{call.quoted} converts only if its result's shape can be inferred"
        elif isinstance(receiver, Instance) and receiver.role in ("layer", "model"):
            yield from _of_layers(call, receiver)
        elif _makes_ops(call.callee) and (why := _doubt(call, flow, highest)):
            yield call.site.callee, f"{call.quoted} {why}"
    platform = next((fact.platform for fact in run.facts), None)
    for node, seen in run.evaluated.items():
        if platform and (seen.context.exported or not seen.context.traced):
            found = _of_operator(node, flow, platform)
            if not (found and found.is_builtin):
                yield seen.site, f"{seen.site.quoted} {_NOT_KNOWN}"


def _may_hide_open_sizes(run: AskedRun, flow: Flow) -> bool:
    """The converter infers shapes anew, without what `set_shape` has declared."""
    if any(type(fact) is Call and fact.callee == "tensor.set_shape" for fact in run.facts):
        return True
    return any(seen.context.traced and opens_a_dimension(node, flow) for node, seen in run.evaluated.items())


def _makes_ops(name: str) -> bool:
    is_python = name in traceable.STATIC or name.startswith(_MAKE_NO_OPS) or keras_api.role_of(name)
    return name.startswith(_MAKE_OPS) and not is_python


def _doubt(call: Call, flow: Flow, highest: int) -> str | None:
    if lite.conversion_of(call) is None:
        return _NOT_KNOWN
    filters = call.arguments.get(1, *tflite.FILTERS[call.callee]) if call.callee in tflite.FILTERS else None
    if isinstance(filters, Tensor) and filters.symbolic and element_count(filters.shape) is None:
        return "converts only if the shape of its filters is static, which is not known"
    limits = map(tflite.lowest_failing_rank, tflite.rows_for(call.callee, call.platform.versions))
    limit = min(filter(None, limits), default=None)
    given = arguments_of(call.site.node) if isinstance(call.site.node, ast.Call) else []
    shapes = [each.shape for part in given for each in flow.contents(part) if isinstance(each, Tensor)]
    if limit and limit <= highest and not any(isinstance(shape, tuple) for shape in shapes[:1]):
        return f"converts only below rank {limit}, and the rank of its input is not known"
    return None


def _of_layers(call: Call, layer: Instance) -> Iterator[Gap]:
    """The interpreter calls the layers of a `Sequential`, but not those of a functional model."""
    state = layer.keras_state
    if call.method != "__call__" or state.stack is not None:
        return
    if state.graph is None:
        if _is_measurable(layer) and lite.conversion_of(call) is None:
            yield layer.site.callee, f"`{last_part(layer.library_class)}` {_NOT_KNOWN}"
        return
    for inner in (each for each in saved_objects.tracked_by(layer) if _is_measurable(each)):
        assert isinstance(inner, Instance)
        found = lite.conversion_of_layer(inner, Arguments(), call.platform)
        if not (found and found.is_builtin):
            yield inner.site.callee, f"`{last_part(inner.library_class)}` {_NOT_KNOWN}"


def _is_measurable(value: Value) -> bool:
    """What the others do is seen in the calls that they make."""
    name = value.library_class if isinstance(value, Instance) and value.role in ("layer", "model") else ""
    return name not in (
        "",
        "keras.Model",
        "keras.Sequential",
        "keras.layers.Lambda",
        "keras.layers.InputLayer",
    )


def _of_operator(node: ast.AST, flow: Flow, platform: Platform) -> tflite.Conversion | None:
    parts: list[ast.expr]
    axes: list[Value] = []
    match node:
        case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right) | ast.Compare(left, [op], [right]):
            name, parts = type(op).__name__, [left, right]
        case ast.UnaryOp(unary, operand):
            name, parts = type(unary).__name__, [operand]
        case ast.Subscript(container, index):
            axes = [next(iter(flow.values(each)), UNKNOWN) for each in syntax.flattened(index)]
            name, parts = "Subscript", [container]
        case ast.For(_, driver) | ast.While(driver) if flow.may_be_tensor(driver):
            return tflite.Conversion() if flow.is_structure(driver) else None
        case _:
            return tflite.Conversion()
    values = (each for part in parts for each in flow.values(part))
    return lite.conversion_of_operator(name, values, axes, platform)
