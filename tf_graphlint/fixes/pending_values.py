"""Telling the tensors that a fix makes from those that were there before."""

from __future__ import annotations

from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.queries import definite, standin_of


def stands_for(value: Value) -> str | None:
    """What the code expects in its place: `array`, `list`, `object`, or the name of a Python type."""
    standin = standin_of(value)
    return standin.kind if standin else None


def is_real(operand: Operand) -> bool:
    return isinstance(definite(operand.value), Tensor) and not standin_of(operand.value)
