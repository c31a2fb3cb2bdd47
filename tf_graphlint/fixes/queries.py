"""Questions about a fact or a value whose class is not known."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Draw, Fact
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.knowledge.tf_ops import TensorKind


def callee_of(fact: Fact) -> str:
    """The canonical name of what is called, or "" for a fact that is not a call."""
    return fact.callee if isinstance(fact, Call | Draw) else ""


def tensor_kind(value: Value) -> TensorKind | None:
    """None for a value that is not a tensor."""
    return value.kind if isinstance(value, Tensor) else None
