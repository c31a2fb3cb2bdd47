"""TFG111: a Keras method that only works eagerly is called while tracing."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import SOME_ERROR, Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import keras_api

RULE = declare(
    "TFG111", "eager-keras-method", "A Keras method that only works eagerly is called while tracing"
)


@checks_calls(RULE, "model.", "layer.")
def check_loop(call: Call) -> Problem | None:
    if not call.context.traced or call.method not in keras_api.LOOPS:
        return None
    is_keras2_only = call.method in keras_api.TRACEABLE_IN_KERAS3
    if is_keras2_only and call.keras != 2:
        return None
    predicts = keras_api.LOOPS[call.method] == "predict"
    return Problem(
        f"`{call.method}` only works eagerly, but is called while tracing",
        "call the model itself, as in `model(x)`" if predicts else "move it out of the traced function",
        "RuntimeError" if call.keras == 2 else SOME_ERROR,
        site=call.site.callee,
        by_version=is_keras2_only,
    )


@checks_calls(RULE, "model.", "layer.")
def check_get_weights(call: Call) -> Problem | None:
    if not call.context.traced or call.method != "get_weights":
        return None
    return Problem(
        "`get_weights` returns NumPy arrays, which a graph does not have",
        "read the variables in `weights`, and change them with `assign`",
        "NotImplementedError" if call.keras == 3 else "RuntimeError",
        site=call.site.callee,
    )


@checks_calls(RULE, "model.", "layer.")
def check_set_weights(call: Call) -> Problem | None:
    """Keras 3 assigns whatever it is given."""
    is_keras2 = call.context.traced and call.method == "set_weights" and call.keras == 2
    tensor = call.first_tensor(call.arguments) if is_keras2 else None
    if tensor is None:
        return None
    return Problem(
        "`set_weights` needs NumPy arrays, but gets symbolic tensors",
        "change each variable in `weights` with `assign`",
        "NotImplementedError",
        culprit=tensor,
        site=call.site.callee,
        by_version=True,
    )
