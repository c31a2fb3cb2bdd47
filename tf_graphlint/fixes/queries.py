"""Questions about a fact or a value whose class is not known."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Draw, Fact
from tf_graphlint.analysis.values.immutable import DynamicDim, StaticShape, Tensor, Value
from tf_graphlint.knowledge.tf_ops import TensorKind


def callee_of(fact: Fact) -> str:
    """The canonical name of what is called, or "" for a fact that is not a call."""
    return fact.callee if isinstance(fact, Call | Draw) else ""


def tensor_kind(value: Value) -> TensorKind | None:
    """None for a value that is not a tensor."""
    return value.kind if isinstance(value, Tensor) else None


def is_filled(shape: StaticShape, axes: list[int] | None = None) -> bool:
    """Whether these axes, or all, are known not to be empty. A decoded image is never empty."""
    if not isinstance(shape, tuple) or any(not -len(shape) <= axis < len(shape) for axis in axes or ()):
        return False
    dims = shape if axes is None else [shape[axis] for axis in axes]
    return all(dim.from_decode if isinstance(dim, DynamicDim) else bool(dim) for dim in dims)
