"""Pair the variables of two functions, and describe what a call did to them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Callable, NamedTuple

import numpy as np

from .distributions import draw
from .results import Captured, Leaf, capture
from .tolerances import PRECISIONS

_GENERATOR_STATE = re.compile(r"StateVar|seed_generator")
_BUCKETS = 1024


class Kind(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any
    trainable: bool


def kinds_of(variables: Sequence[Any]) -> dict[int, Kind]:
    """By index. The state of a random generator is left out, since each mode advances it in its own way."""
    return {
        index: Kind(tuple(variable.shape), variable.dtype, variable.trainable)
        for index, variable in enumerate(variables)
        if not (variable.dtype.is_integer and _GENERATOR_STATE.search(variable.name))
    }


def pair(kinds: Mapping[int, Kind], variables: Sequence[Any]) -> dict[int, Any]:
    """`variables` by the indices of their like in `kinds`: in order, where both have as many of a kind."""
    theirs = kinds_of(variables)
    if [kind[:2] for kind in kinds.values()] == [kind[:2] for kind in theirs.values()]:
        return {ours: variables[index] for ours, index in zip(kinds, theirs)}
    sides: dict[Kind, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, found in enumerate((kinds, theirs)):
        for index, kind in found.items():
            sides[kind][side].append(index)
    return {i: variables[j] for a, b in sides.values() if len(a) == len(b) for i, j in zip(a, b)}


def values_of(variables: Mapping[int, Any]) -> dict[int, Leaf]:
    return {i: capture(v, f"after the call, variable {i + 1}").leaves[0] for i, v in variables.items()}


def same(before: Leaf, after: Leaf) -> bool:
    return bool(np.array_equal(before.array, after.array, equal_nan=before.inexact))


def update(index: int, before: Leaf, after: Leaf) -> Leaf:
    """An update may be far smaller than the variable, and so hide within the variable's own tolerance."""
    path = f"the change in variable {index + 1}"
    if after.array.dtype.kind not in "iufc" or before.array.shape != after.array.shape:
        return Leaf(path, after.dtype, after.array)
    wide = np.result_type(after.array, float)
    with np.errstate(all="ignore"):
        change = np.asarray(after.array.astype(wide) - before.array.astype(wide))
    if not after.inexact:
        return Leaf(path, after.dtype, change)
    size = np.nan_to_num(np.abs(after.array.astype(wide)), posinf=0)
    return Leaf(path, after.dtype, change, rounding=4 * PRECISIONS[after.dtype].epsilon * size)


def with_updates(
    call: Callable[[], Any], variables: Mapping[int, Any], start: Mapping[int, Leaf]
) -> Callable[[], Captured]:
    """Draws of a result and of the updates that come with it, each from the same state.

    Integers run on from draw to draw, since a counter may be what seeds the next one.
    """

    def reset(indices: Sequence[int]) -> None:
        for index in indices:
            variables[index].assign(np.asarray(start[index].array, variables[index].dtype.as_numpy_dtype))

    counters = {index: variable for index, variable in variables.items() if variable.dtype.is_integer}
    reset(list(counters))

    def one() -> Captured:
        reset([index for index in variables if index not in counters])
        before = {**start, **values_of(counters)}
        result = draw(call())
        after = values_of(variables)
        result.leaves.extend(_folded(update(index, before[index], after[index])) for index in sorted(after))
        return result

    return one


def _folded(leaf: Leaf) -> Leaf:
    """Sums of neighbouring values, so that hundreds of draws of a large model stay cheap."""
    if not leaf.inexact or leaf.array.size <= _BUCKETS:
        return Leaf(leaf.path, leaf.dtype, leaf.array, rounding=np.max(leaf.rounding, initial=0))
    starts = np.arange(0, leaf.array.size, leaf.array.size // _BUCKETS)
    total, rounding = (np.add.reduceat(array.ravel(), starts) for array in (leaf.array, leaf.rounding))
    return Leaf(leaf.path, leaf.dtype, total, rounding=rounding.max())
