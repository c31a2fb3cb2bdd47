"""TFG114: a gradient has to flow through `tf.numpy_function`."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.analysis.values.immutable import UNKNOWN
from tf_graphlint.analysis.values.queries import dtype_named, leaves
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import dtypes

RULE = declare(
    "TFG114", "bridge-cuts-gradient", "A gradient has to flow through `tf.numpy_function`", default=False
)


@checks(RULE, Bridge)
def check(bridge: Bridge) -> Problem | None:
    if not (bridge.context.differentiated and bridge.api == "tf.numpy_function"):
        return None
    outputs = [dtype_named(leaf) for leaf in leaves(bridge.declared.value if bridge.declared else UNKNOWN)]
    if dtypes.FLOATS.isdisjoint(outputs):
        return None
    return Problem(
        "no gradient flows through `tf.numpy_function`, which is on a differentiated path",
        "use TensorFlow ops, or give it a gradient with `tf.custom_gradient`",
        consequence="the gradient through it is `None`",
        site=bridge.site.callee,
    )
