"""TFG204: a tensor that has lost its rank reaches something that needs it."""

from __future__ import annotations

from tf_graphlint.analysis.arguments import Operand
from tf_graphlint.analysis.facts import Call, Iteration
from tf_graphlint.analysis.objects import Dataset, Instance
from tf_graphlint.analysis.structures import map_leaves
from tf_graphlint.analysis.values import UNKNOWN, Shape, Tensor, Unranked, Value
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api, tf_demands

RULE = declare("TFG204", "unknown-rank", "A tensor that has lost its rank reaches something that needs it")


def _lost(value: Value | None) -> Unranked | None:
    found: list[Unranked] = []

    def look(leaf: Value) -> Value:
        shape = (
            leaf.dims
            if isinstance(leaf, Shape)
            else leaf.shape
            if isinstance(leaf, Tensor) and leaf.symbolic
            else None
        )
        found.extend([shape] if isinstance(shape, Unranked) else [])
        return leaf

    map_leaves(value.element if isinstance(value, Dataset) else value or UNKNOWN, look)
    return found[0] if found else None


def _problem(operand: Operand | None, consumer: str, consequence: str | None = None) -> Problem | None:
    lost = _lost(operand and operand.value)
    if operand is None or lost is None:
        return None
    subject = (
        "the elements"
        if isinstance(operand.value, Dataset)
        else operand.quoted
        if operand.site
        else "its input"
    )
    producer = lost.origin.callee
    decodes = producer.text.endswith("decode_image")
    return Problem(
        f"{consumer} needs the rank of {subject}, which {producer.quoted} leaves unknown",
        "pass `expand_animations=False`"
        if decodes
        else "restore the shape with `tf.ensure_shape` where it is lost",
        None if consequence else "ValueError",
        consequence,
        culprit=Operand(operand.value.but(origin=None)) if isinstance(operand.value, Tensor) else None,
        notes=(("the rank is lost here", lost.origin),),
        cause=lost.origin,
    )


@checks(RULE, Call)
def check_call(call: Call) -> Problem | None:
    callee, given = call.callee, call.arguments
    if callee in tf_demands.NEEDS_RANK and not (callee == "tf.unstack" and given.get(1, "num")):
        return _problem(next((o for _, o in given.among(tf_demands.NEEDS_RANK[callee])), None), call.quoted)
    if (
        callee == "tf.image.rot90"
        and (lost := _lost(given.first))
        and "decode_image" in lost.origin.callee.text
    ):
        return _problem(
            given.operand(0, "image"), call.quoted, "raises `InvalidArgumentError` when the graph runs"
        )
    if callee == "builtins.len" and isinstance(given.first, Shape):
        return _problem(given.operand(0), "`len`")
    if callee == "shape.as_list" and call.receiver:
        return _problem(call.receiver, "`as_list`")
    if callee == "dataset.ragged_batch":
        return _problem(call.receiver, "`ragged_batch`", "batches densely, and raises once the sizes differ")
    if callee == "dataset.padded_batch" and not given.get(1, "padded_shapes"):
        return _problem(call.receiver, "`padded_batch`")
    if callee == "dataset.bucket_by_sequence_length" and not given.get(3, "padded_shapes"):
        return _problem(call.receiver, "`bucket_by_sequence_length`")
    if (
        callee in ("layer.__call__", "model.__call__")
        and call.receiver
        and _needs_rank(call, call.receiver.value)
    ):
        return _problem(given.operand(0), "a Keras layer")
    return None


def _needs_rank(call: Call, layer: Value) -> bool:
    if not isinstance(layer, Instance):
        return False
    name, is_built = layer.library_class, _lost(layer.state.get("first_input")) is None
    if name in keras_api.NEED_LAST_DIMENSION and call.keras != 3:
        return not is_built
    return name in keras_api.NEED_RANK_IN_KERAS2 or (call.keras == 3 and bool(name))


@checks(RULE, Iteration)
def check_iteration(iteration: Iteration) -> Problem | None:
    is_shape = isinstance(iteration.subject.value, Shape)
    return _problem(iteration.subject, "going through a shape") if is_shape else None
