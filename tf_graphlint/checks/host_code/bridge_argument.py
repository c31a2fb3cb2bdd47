"""TFG109: Something that is not a plain tensor is passed through a Python bridge."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.analysis.objects import Class, Function, Instance, Mapping
from tf_graphlint.analysis.structures import definite
from tf_graphlint.analysis.values import NONE, Bound, Tensor, Value
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG109", "bridge-argument", "Something that is not a plain tensor is passed through a Python bridge"
)


def _kind_of(value: Value, api: str) -> str | None:
    value = definite(value)
    if isinstance(value, Tensor):
        return (
            f"a {value.kind} tensor"
            if value.kind in ("sparse", "ragged") and api == "tf.numpy_function"
            else None
        )
    if isinstance(value, Instance) and isinstance(value.type, Class):
        is_array_like = any(
            name in getattr(kin, "names", (name,))
            for kin in value.type.mro
            for name in ("__array__", "__len__")
        )
        return None if is_array_like else "a Python object"
    if isinstance(value, Instance) and value.role in ("model", "layer", "generator"):
        return "a Python object"
    return {Mapping: "a dictionary", Function: "a function", Bound: "a method"}.get(
        type(value), "`None`" if value == NONE else None
    )


@checks(RULE, Bridge)
def check(bridge: Bridge) -> Problem | None:
    for operand in bridge.inputs if bridge.context.traced else ():
        if kind := _kind_of(operand.value, bridge.api):
            advice = "bind it to the callback with a lambda or `functools.partial`"
            if kind.endswith("tensor"):
                advice = "use `tf.py_function`, which takes it, or pass its component tensors"
            elif kind == "a dictionary":
                advice = "pass its values one by one, and rebuild it in the callback"
            subject = f"{operand.quoted}, {kind}" if operand.site and operand.value != NONE else kind
            return Problem(
                f"`{bridge.api}` cannot pass {subject}",
                advice,
                "TypeError",
                culprit=operand,
                site=operand.site,
            )
    return None
