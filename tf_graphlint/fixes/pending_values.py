"""Telling the tensors that a fix makes from those that were there before."""

from __future__ import annotations

from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.queries import definite, pending_of


def is_real(operand: Operand) -> bool:
    return isinstance(definite(operand.value), Tensor) and not pending_of(operand.value)
