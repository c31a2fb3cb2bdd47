"""What a graph takes and XLA may not, though no check can tell."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import Branches, Call
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.queries import dtype_of, shape_of
from tf_graphlint.engine.readiness.flow import Flow, is_symbolic
from tf_graphlint.engine.readiness.unseen_calls import Gap
from tf_graphlint.knowledge import xla

_DROPPED = ("tf.debugging.", "tf.Assert")
_RESIZING_LAYERS = ("keras.layers.Resizing", "keras.layers.UpSampling2D")


def unseen_by_xla(run: AskedRun, flow: Flow) -> Iterator[Gap]:
    for node, seen in run.evaluated.items():
        if any(is_symbolic(each) and _is_foreign(each) for each in flow.values(node)):
            yield (
                seen.site,
                f"{seen.site.quoted} is no dense tensor of numbers, as XLA needs",
            )
    for fact in run.facts:
        if type(fact) is Branches and _differ(fact.then, fact.otherwise):
            yield fact.site, f"the branches of {fact.site.quoted} give shapes that XLA may not join"
        elif type(fact) is Call and (why := _doubt(fact, flow)):
            yield fact.site.callee, f"{fact.quoted} {why}"


def _is_foreign(value: Value) -> bool:
    return dtype_of(value) == "string" or (isinstance(value, Tensor) and value.kind in ("sparse", "ragged"))


def _differ(*values: Value | None) -> bool:
    shapes = [shape for each in values if each and isinstance(shape := shape_of(each), tuple)]
    sizes = ({size for size in axis if isinstance(size, int)} for axis in zip(*shapes, strict=False))
    return len(set(map(len, shapes))) > 1 or any(len(each) > 1 for each in sizes)


def _doubt(call: Call, flow: Flow) -> str | None:
    layer, node = call.receiver.value if call.receiver else None, call.site.node
    if call.callee.startswith(_DROPPED):
        return "checks nothing under XLA"
    if call.callee in xla.ALWAYS_SIZED_BY_DATA:
        return "takes the size of its result from its data"
    if isinstance(layer, Instance) and layer.library_class in _RESIZING_LAYERS:
        method = (layer.made_with or Arguments()).constant(2, "interpolation", "nearest")
        return None if method in ("nearest", "bilinear") else "resizes by a method that XLA may lack"
    if call.method == "cond" and isinstance(node, ast.Call):
        results = (each.node.body for each in flow.entered_at[node] if isinstance(each.node, ast.Lambda))
        if _differ(*(value for result in results for value in flow.values(result))):
            return "has branches whose shapes XLA may not join"
    return None
