"""TFG109: something that is not a plain tensor is passed through a Python bridge."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.analysis.values.immutable import NONE, Bound, External, Tensor, Value
from tf_graphlint.analysis.values.objects import Class, Function, Instance, Mapping
from tf_graphlint.analysis.values.queries import definite
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG109", "bridge-argument", "Something that is not a plain tensor is passed through a Python bridge"
)

_OBJECTS = {Mapping: "a dictionary", Function: "a function", Bound: "a method"}
_COMPOSITE_ADVICE = "use `tf.py_function`, which takes it, or pass its component tensors"
_ADVICE = {
    "a sparse tensor": _COMPOSITE_ADVICE,
    "a ragged tensor": _COMPOSITE_ADVICE,
    "a dictionary": "pass its values one by one, and rebuild it in the callback",
}


def _may_convert(cls: Class) -> bool:
    """A base from outside the project, such as `str` or `tf.experimental.ExtensionType`, may allow it."""
    bases = (kin for kin in cls.mro if kin != External("builtins.object"))
    return any(not isinstance(kin, Class) or {"__array__", "__len__"} & kin.names.keys() for kin in bases)


def _unfit_kind(value: Value, api: str) -> str | None:
    """What the value is, if the bridge cannot make a tensor of it."""
    if isinstance(value, Tensor):
        is_unfit = value.kind in ("sparse", "ragged") and api == "tf.numpy_function"
        return f"a {value.kind} tensor" if is_unfit else None
    if isinstance(value, Instance):
        is_plain = isinstance(value.type, Class) and not _may_convert(value.type)
        return "a Python object" if is_plain or value.role in ("model", "layer", "generator") else None
    return "`None`" if value == NONE else _OBJECTS.get(type(value))


@checks(RULE, Bridge)
def check(bridge: Bridge) -> Problem | None:
    for operand in bridge.inputs if bridge.context.traced else ():
        if kind := _unfit_kind(definite(operand.value), bridge.api):
            subject = f"{operand.quoted}, {kind}" if operand.site and operand.value != NONE else kind
            return Problem(
                f"`{bridge.api}` cannot pass {subject}",
                _ADVICE.get(kind, "bind it to the callback with a lambda or `functools.partial`"),
                "TypeError",
                culprit=operand,
                site=operand.site,
            )
    return None
