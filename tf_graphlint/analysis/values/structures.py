"""Nests of values, compared as `tf.cond` and `tf.while_loop` compare them."""

from __future__ import annotations

from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.objects import Mapping, Sequence


def structure_of(value: Value) -> str | None:
    """Its outermost level in words, which are equal for structures that match. None if not known."""
    if isinstance(value, Sequence) and value.items is not None and value.kind in ("list", "tuple"):
        return None if value.fields else f"a {value.kind} of {len(value.items)}"
    if isinstance(value, Mapping) and value.rest is None:
        return f"a dictionary with the keys `{sorted(map(str, value.entries))}`"
    is_one = isinstance(value, Tensor) and value.kind in ("dense", "ragged", "sparse") and not value.pending
    return "a tensor" if is_one else None


def paired(left: Value, right: Value, depth: int = 3) -> list[tuple[Value, Value]]:
    """The parts that correspond, down to the leaves or to where the structures part."""
    if not depth or structure_of(left) is None or structure_of(left) != structure_of(right):
        return [(left, right)]
    if isinstance(left, Sequence) and isinstance(right, Sequence):
        parts = list(zip(left.items or (), right.items or (), strict=True))
    elif isinstance(left, Mapping) and isinstance(right, Mapping):
        parts = [(item, right.entries[key]) for key, item in left.entries.items() if key in right.entries]
    else:
        return [(left, right)]
    return [pair for first, second in parts for pair in paired(first, second, depth - 1)]


def clash(left: Value, right: Value) -> tuple[str, str] | None:
    """The first two corresponding parts whose structures are known to differ."""
    for pair in paired(left, right):
        first, second = map(structure_of, pair)
        if first and second and first != second:
            return first, second
    return None
