"""Telling the tensors that a fix makes from those that were there before."""

from __future__ import annotations

from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.queries import definite, pending_of


def replaced_kind(value: Value) -> str | None:
    """What a pending tensor replaces: `array`, `list`, `object`, or the name of a Python type."""
    pending = pending_of(value)
    return pending.kind if pending else None


def is_real(operand: Operand) -> bool:
    return isinstance(definite(operand.value), Tensor) and not pending_of(operand.value)
