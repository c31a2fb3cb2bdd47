"""TFG111: a Keras method that only works eagerly is called while tracing."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values import UNKNOWN
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api

RULE = declare(
    "TFG111", "eager-keras-method", "A Keras method that only works eagerly is called while tracing"
)


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    if not (call.context.traced and call.callee.startswith(("model.", "layer."))):
        return None
    if call.method in keras_api.LOOPS:
        advice = (
            "call the model itself, as in `model(x)`"
            if "predict" in call.method
            else "move it out of the traced function"
        )
        return Problem(
            f"`{call.method}` runs a loop of its own, which cannot be traced",
            advice,
            "RuntimeError",
            "tracing raises an error",
            site=call.site.callee,
        )
    if call.method not in ("get_weights", "set_weights") or (
        call.keras != 3 and call.method == "set_weights"
    ):
        return None
    return (
        Problem(
            f"`{call.method}` works on NumPy arrays, which a graph does not have",
            "read `weights` and change them with `assign`",
            "RuntimeError",
            "tracing raises an error",
            site=call.site.callee,
        )
        if call.method == "get_weights" or call.arguments.first is not UNKNOWN
        else None
    )
