"""TFG110: a Python bridge's `Tout` does not describe what its callback returns."""

from __future__ import annotations

from collections.abc import Iterable

from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.analysis.values.immutable import Array, DType, Tensor, Value
from tf_graphlint.analysis.values.objects import Mapping
from tf_graphlint.analysis.values.queries import definite, dtype_named, dtype_of, items_of, python_type
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import dtypes

RULE = declare(
    "TFG110", "bridge-result", "A Python bridge's `Tout` does not describe what its callback returns"
)


def _mismatch(bridge: Bridge, declared: Value, returned: Value) -> Problem | None:
    returned = definite(returned)
    dtype = dtype_named(declared)
    is_plain = dtype is not None or isinstance(declared, DType)
    if is_plain and isinstance(returned, Tensor) and returned.kind in ("sparse", "ragged"):
        return Problem(
            f"`{bridge.api}` returns a {returned.kind} tensor, but `Tout` is a plain dtype",
            f"use `tf.py_function` with a `tf.{returned.kind.title()}TensorSpec` as `Tout`",
            consequence="raises `InvalidArgumentError` when the graph runs",
        )
    is_host = isinstance(returned, Array) or python_type(returned) in ("int", "float")
    actual = dtype_of(returned, dtypes.IN_NUMPY) if is_host else None
    if bridge.api == "tf.numpy_function" and dtype and actual and actual != dtype:
        return Problem(
            f"the callback of `tf.numpy_function` returns {actual}, but `Tout` is {dtype}",
            f"convert the result with `.astype(np.{dtype})` in the callback",
            consequence="raises `InvalidArgumentError` when the graph runs",
        )
    return None


@checks(RULE, Bridge)
def check(bridge: Bridge) -> Problem | None:
    if bridge.declared is None or not bridge.context.traced:
        return None
    declared = bridge.declared.value
    if isinstance(declared, Mapping):
        advice = "return a tuple from the callback, and build the dictionary outside"
        return Problem(f"`{bridge.api}` cannot return a dictionary", advice, "TypeError")
    mismatches = (_mismatch(bridge, *pair) for pair in _pairs(declared, bridge.returned))
    return next(filter(None, mismatches), None)


def _pairs(declared: Value, returned: Value) -> Iterable[tuple[Value, Value]]:
    descriptions, results = items_of(declared), items_of(returned)
    if descriptions is None:
        return [(declared, returned)]
    if results is None and len(descriptions) == 1:
        results = [returned]
    return zip(descriptions, results or (), strict=False)
