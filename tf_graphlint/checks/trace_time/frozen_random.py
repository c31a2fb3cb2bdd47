"""TFG401: a Python random number is drawn once, while tracing."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Draw, Escape, Fact
from tf_graphlint.analysis.values.queries import pending_of
from tf_graphlint.checks.operands import described
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import random_and_clocks

RULE = declare("TFG401", "frozen-random", "A Python random number is drawn once, while tracing")

_SETS_UP = (
    {"tf.Variable", "keras.Variable", "tf.random.set_seed", "layer.add_weight", "model.add_weight"}
    | random_and_clocks.GENERATORS
    | random_and_clocks.SEEDERS
)


def _is_meant_once(use: Fact) -> bool:
    """A seed, a name, an initial value and a cached value are meant to be drawn only once."""
    if isinstance(use, Escape):
        return use.construct == "cached"
    if not isinstance(use, Call):
        return False
    keywords = use.arguments.keywords
    labels = any(pending_of(keywords[name].value) for name in ("seed", "name") if name in keywords)
    return use.callee in _SETS_UP or "initializer" in use.callee or (labels and "stateless" not in use.callee)


@checks(RULE, Draw)
def check(draw: Draw) -> Problem | None:
    if draw.source != "random" or any(map(_is_meant_once, draw.uses)):
        return None
    name, advice = draw.site.callee.quoted, "draw it with an op of `tf.random`"
    tensors = (
        operand for operand in draw.arguments if (tensor := draw.tensor(operand)) and not tensor.static_value
    )
    operand = next(tensors, None)
    if operand and draw.callee.replace("Random().", "") not in random_and_clocks.TAKE_TENSORS:
        message = f"{name} cannot read {described(operand)}, and would draw only once, while tracing"
        return Problem(message, advice, consequence="tracing raises an error")
    return Problem(
        f"{name} draws once, while tracing, and not on each call",
        advice,
        consequence="every call of the graph gets the same value",
    )
