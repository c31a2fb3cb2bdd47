"""TFG204: a tensor that has lost its rank reaches something that needs it."""

from __future__ import annotations

from dataclasses import replace

from tf_graphlint.analysis.facts import Call, Iteration, Subscript
from tf_graphlint.analysis.python.classes import lookup
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Shape, StaticShape, Tensor, Unranked, Value
from tf_graphlint.analysis.values.objects import Class, Dataset, Instance
from tf_graphlint.analysis.values.queries import dtype_of, items_of, leaves, map_leaves
from tf_graphlint.checks.operands import receiver_of
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api, tf_argument_needs

RULE = declare("TFG204", "unknown-rank", "A tensor that has lost its rank reaches something that needs it")

_BATCHERS = {"dataset.padded_batch": 1, "dataset.bucket_by_sequence_length": 3}
"""With the position of `padded_shapes`."""
# Keras 2 picks the variant of these by the shape of the labels.
_SHAPE_DEPENDENT_METRICS = frozenset(map(Const, ("accuracy", "acc", "crossentropy", "ce")))


def _unranked(value: Value | None) -> Unranked | None:
    found: list[StaticShape] = []

    def look(leaf: Value) -> Value:
        if isinstance(leaf, Shape):
            found.append(leaf.dims)
        elif isinstance(leaf, Tensor) and leaf.symbolic:
            found.append(leaf.shape)
        return leaf

    map_leaves(value.element if isinstance(value, Dataset) else value or UNKNOWN, look)
    return next((shape for shape in found if isinstance(shape, Unranked)), None)


def _problem(
    operand: Operand | None,
    consumer: str,
    raises: str | None = "ValueError",
    consequence: str | None = None,
    subject: str = "its input",
) -> Problem | None:
    unranked = _unranked(operand and operand.value)
    if operand is None or unranked is None:
        return None
    if isinstance(operand.value, Dataset):
        subject = "the elements"
    elif operand.site:
        subject = operand.quoted
    producer = unranked.origin.callee
    advice = "restore the shape with `tf.ensure_shape` where it is lost"
    if unranked.from_decode:
        advice = f"pass `expand_animations=False` to {producer.quoted}"
    return Problem(
        f"{consumer} needs the rank of {subject}, which {producer.quoted} leaves unknown",
        advice,
        raises,
        consequence,
        culprit=Operand(operand.value.but(origin=None)) if isinstance(operand.value, Tensor) else None,
        notes=(("the rank is lost here", unranked.origin),),
        cause=unranked.origin,
        dynamic_from=unranked.assumed,
    )


@checks_calls(RULE, "tf.image.rot90", tf_argument_needs.NEEDS_RANK)
def check_op(call: Call) -> Problem | None:
    callee, given = call.callee, call.arguments
    if callee in tf_argument_needs.NEEDS_RANK and not (callee == "tf.unstack" and given.get(1, "num")):
        operand = next((operand for _, operand in given.among(tf_argument_needs.NEEDS_RANK[callee])), None)
        return _problem(operand, call.quoted, SOME_ERROR)
    # It takes a tensor of unknown rank for a batch, which a decoded image is not.
    unranked = _unranked(given.first) if callee == "tf.image.rot90" else None
    if unranked and unranked.from_decode:
        consequence = "raises `InvalidArgumentError` when the graph runs"
        return _problem(given.operand(0, "image"), call.quoted, None, consequence)
    return None


@checks_calls(RULE, "builtins.len", "shape.as_list")
def check_shape(call: Call) -> Problem | None:
    if call.callee == "builtins.len" and isinstance(call.arguments.first, Shape):
        return _problem(call.arguments.operand(0), "`len`")
    return _problem(call.receiver, "`as_list`") if call.callee == "shape.as_list" else None


@checks(RULE, Subscript)
def check_mask(subscript: Subscript) -> Problem | None:
    masks = [index for index in subscript.indices if dtype_of(index.value) == "bool"]
    is_only_index = len(subscript.indices) == len(masks) == 1 and not subscript.stored
    is_masked = is_only_index and subscript.tensor(subscript.container)
    return _problem(masks[0], "masking") if is_masked else None


@checks(RULE, Iteration)
def check_iteration(iteration: Iteration) -> Problem | None:
    is_shape = isinstance(iteration.subject.value, Shape)
    return _problem(iteration.subject, "going through a shape") if is_shape else None


@checks_calls(RULE, "dataset.")
def check_batching(call: Call) -> Problem | None:
    if call.callee == "dataset.ragged_batch":
        consequence = "batches densely, and raises an error once the sizes differ"
        return _problem(call.receiver, "`ragged_batch`", None, consequence)
    if call.callee in _BATCHERS and not call.arguments.get(_BATCHERS[call.callee], "padded_shapes"):
        return _problem(
            call.receiver, f"`{call.method}`", consequence="building the dataset raises `ValueError`"
        )
    return None


@checks_calls(RULE, "layer.__call__", "model.__call__")
def check_layer(call: Call) -> Problem | None:
    layer = receiver_of(call)
    if layer is None or not _needs_rank(layer):
        return None
    return _problem(call.arguments.operand(0), f"a Keras {layer.role}", SOME_ERROR)


def _needs_rank(layer: Instance) -> bool:
    name, is_built = layer.library_class, _unranked(layer.keras_state.first_input) is None
    if name in keras_api.NEED_RANK or (name in keras_api.NEED_RANK_TO_BUILD and not is_built):
        return True
    if layer.keras != 3:
        return False
    if isinstance(layer.type, Class):
        # With a `build` of its own, it may have been built by hand.
        return not (is_built or "built" in layer.names or lookup(layer.type, "build"))
    checks_inputs = layer.role == "model" or name in keras_api.NEED_LAST_DIMENSION
    return checks_inputs or (name in keras_api.NEED_RANK_TO_BUILD_IN_KERAS3 and not is_built)


@checks_calls(RULE, "model.fit", "model.evaluate")
def check_labels(call: Call) -> Problem | None:
    model = receiver_of(call)
    data = call.arguments.get(0, "x")
    if model is None or not isinstance(data, Dataset) or not _picks_metric_by_shape(model):
        return None
    parts = items_of(data.element) or []
    if len(parts) < 2 or call.platform.functions_run_eagerly:
        return None
    problem = _problem(Operand(parts[1]), "choosing the metric", subject="the labels")
    return problem and replace(problem, site=call.site.callee, by_version=True)


def _picks_metric_by_shape(model: Instance) -> bool:
    options = model.keras_state.compiled_with
    if model.keras != 2 or options is None:
        return False
    if options.get(None, "run_eagerly") or "run_eagerly" in model.names:
        return False
    if lookup(model.type, "train_step") or lookup(model.type, "test_step"):
        return False
    return any(leaf in _SHAPE_DEPENDENT_METRICS for leaf in leaves(options.get(2, "metrics") or UNKNOWN))
