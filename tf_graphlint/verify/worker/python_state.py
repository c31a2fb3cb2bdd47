"""The numbers that a function keeps in Python: in globals, in its closure and in attributes."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from .errors import is_library
from .results import Captured, Difference, Leaf, capture, compare_values
from .scales import largest
from .state import global_names, own_attributes, reachable
from .tolerances import Tolerance

_LARGEST = 10_000


def snapshot(function: Any) -> dict[str, Captured]:
    """Private names are left out. They hold caches, which a rewrite may rightly keep in another way."""
    found = {}
    for name, value in _named_values(function):
        if not name.rpartition(".")[2].startswith("_") and _is_numeric(value):
            with contextlib.suppress(Exception):  # A tensor that leaked from a graph has no value.
                result = capture(value, f"after the last call, `{name}`")
                result.leaves[:] = [Leaf(leaf.path, leaf.dtype, leaf.array.copy()) for leaf in result.leaves]
                found[name] = result
    return found


def equal(first: Captured, second: Captured | None) -> bool:
    if second is None or first.outline != second.outline:
        return False
    return all(np.array_equal(a.array, b.array, equal_nan=True) for a, b in zip(first.leaves, second.leaves))


def compare(expected: Mapping[str, Captured], actual: Mapping[str, Captured], tolerance: Tolerance) -> None:
    """Raises `Difference`. A rewrite may move a number into a variable, so dtypes do not count."""
    for name in sorted(expected.keys() & actual.keys()):
        want, got = expected[name], actual[name]
        if want.outline == got.outline:
            for a, b in zip(want.leaves, got.leaves):
                inexact = [leaf for leaf in (a, b) if leaf.inexact] or [a]
                compare_values(a, b, *max(tolerance.of(leaf) for leaf in inexact))
        elif "tensor" not in (want.outline, got.outline):
            raise Difference(f"after the last call, `{name}` holds {got.outline}, expected {want.outline}")


def changed_by(call: Callable[[], Any], function: Any, names: Iterable[str]) -> dict[str, bool]:
    """Whether `call` changes each of these names. Those that hold nothing comparable are left out."""

    def look() -> dict[str, Captured]:
        # A list that a graph has appended to holds symbolic tensors, and only its length can be read.
        lists = {name: capture(len(v)) for name, v in _named_values(function) if isinstance(v, list)}
        return {**lists, **snapshot(function)}

    before = look()
    call()
    after = look()
    return {name: not equal(after[name], before.get(name)) for name in names if name in after}


def drawn(call: Callable[[], Any], function: Any, names: Iterable[str]) -> Callable[[], Captured]:
    """Draws of what a call of a random function adds to each number, and appends to each list."""
    after = snapshot(function)

    def one() -> Captured:
        nonlocal after
        call()
        before, after = after, snapshot(function)
        result = Captured()
        for name in sorted(names):
            old, new = (
                np.concatenate(
                    [[], *(leaf.array.real.ravel() for leaf in state.get(name, Captured()).leaves)]
                )
                for state in (before, after)
            )
            if old.size == new.size:
                change, rounding = new - old, 1e-6 * largest(new)
            else:
                change, rounding = new[old.size :], 0
            result.leaves.append(Leaf(f"the change in `{name}`", "float", change, rounding=rounding))
        return result

    return one


def _named_values(function: Any) -> Iterator[tuple[str, Any]]:
    for item in reachable(function):
        if not inspect.isfunction(item):
            yield from ((f"{type(item).__name__}.{name}", v) for name, v in own_attributes(item).items())
        elif not is_library(item.__code__.co_filename):
            yield from ((name, item.__globals__.get(name)) for name in global_names(item.__code__))
            for name, cell in zip(item.__code__.co_freevars, item.__closure__ or ()):
                with contextlib.suppress(ValueError):
                    yield name, cell.cell_contents


def _is_numeric(value: Any, depth: int = 4) -> bool:
    if isinstance(value, (list, tuple, dict)):
        items = list(value.values() if isinstance(value, dict) else value)
        return depth > 0 and len(items) < _LARGEST and all(_is_numeric(item, depth - 1) for item in items)
    if isinstance(value, (np.ndarray, np.generic)):
        return value.dtype.kind in "biufc" and value.size < _LARGEST
    if isinstance(value, (tf.Tensor, tf.Variable)):
        return bool(value.dtype != tf.string and (value.shape.num_elements() or 0) < _LARGEST)
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)
