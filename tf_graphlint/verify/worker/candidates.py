"""Inputs beyond the usual ranges, for code that those do not exercise."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from .inputs import ArgumentSlots, Random

_MOST_CONSTANTS = 8
_MOST_VALUES = 2**20
_LARGEST_SIZE = 1024
# Integers may be sizes, so they stay small unless the code names a larger one.
_BLIND = ((0, 255), (-255, -4), (0, 0), (1, 1), (-3, -1), (256, 1000))
_BLIND_FLOATS = ((1e3, 1e5), (0, 1e-4), (0, 1e-9))
_Bounds = tuple[float, float]


def round_thresholds(arguments: ArgumentSlots, thresholds: Sequence[float]) -> Iterator[Iterator[list[Any]]]:
    """For each threshold that the usual values do not cross, ways to cross it. One of each is enough."""
    scalar = all(not slot.shape for slot in _free(arguments))
    for limit in [value for value in thresholds if abs(value) >= 3][: _MOST_CONSTANTS // 2]:
        ranges = [(limit, limit), (limit * 1.1, limit * 1.4)] if scalar else [(0, 2 * limit)]
        for bounds in ranges:
            yield _in_range(arguments, bounds, integers=abs(limit) > 9)


def on_edges(arguments: ArgumentSlots, edges: Sequence[_Bounds]) -> Iterator[Iterator[list[Any]]]:
    """For each range, ways to lie in it. The usual floats take both signs already."""
    has_integers = any(slot.dtype.is_integer and not slot.dtype.is_unsigned for slot in _free(arguments))
    for low, high in edges:
        if low == high or has_integers:
            yield _in_range(arguments, (low, high), integers=low == int(low))


def wider(arguments: ArgumentSlots, constants: Sequence[Any]) -> Iterator[list[Any]]:
    """Values round the constants of the code, then far and wide, then other sizes and texts."""
    numbers = sorted(
        {c for c in constants if not isinstance(c, str) and c}, key=lambda c: -abs(math.log(abs(c)))
    )
    numbers = numbers[:_MOST_CONSTANTS]
    near = [((n * 1.1, n * 2), (n, n), (-2 * n, -1.1 * n), (0, n / 100)) for n in numbers]
    for bounds in dict.fromkeys([*itertools.chain(*zip(*near)), *_BLIND]):
        yield from _in_range(arguments, bounds, integers=True)
    for bounds in _BLIND_FLOATS:
        yield from _in_range(arguments, bounds, integers=False)
    if arguments.dynamic:
        for size in (int(n) + 1 for n in numbers if 2 <= n <= _LARGEST_SIZE):
            for sizes in ((size, 5, 4, 3), (3, size, size, 3), (size, size, 3, 3)):
                if all(math.prod(shape) <= _MOST_VALUES for shape in arguments.shapes(sizes)):
                    yield arguments.draw(sizes=sizes)
    usual = arguments.draw()
    fillings = [(tf.bool, True), (tf.bool, False), *((tf.string, c) for c in constants if isinstance(c, str))]
    for dtype, value in list(dict.fromkeys(fillings))[: 2 * _MOST_CONSTANTS]:
        yield from _replaced(arguments, usual, functools.partial(_filled, dtype, value))
    for special in (np.nan, np.inf):
        yield from _replaced(arguments, usual, functools.partial(_starting_with, special))


def _free(arguments: ArgumentSlots) -> list[Random]:
    """The slots whose range the user left open."""
    drawn = [slot for slot in arguments.slots if isinstance(slot, Random) and not slot.bounds]
    return [slot for slot in drawn if slot.dtype.is_floating or slot.dtype.is_integer]


def _in_range(arguments: ArgumentSlots, bounds: _Bounds, integers: bool) -> Iterator[list[Any]]:
    """All at once, then one at a time, since labels or sizes rarely accept what the data does."""
    free = [slot for slot in _free(arguments) if integers or slot.dtype.is_floating]
    for chosen in ([free] if free else []) + ([[slot] for slot in free[:3]] if len(free) > 1 else []):
        slots = [_bounded(s, bounds) if any(s is c for c in chosen) else s for s in arguments.slots]
        yield arguments.draw(slots)


def _bounded(slot: Any, bounds: _Bounds) -> Random:
    low, high = sorted(float(np.clip(end, float(slot.dtype.min), float(slot.dtype.max))) for end in bounds)
    bounded: Random = dataclasses.replace(slot, bounds=[low, high])
    return bounded


def _replaced(
    arguments: ArgumentSlots, usual: list[Any], replace: Callable[[Any], Any]
) -> Iterator[list[Any]]:
    for index, (slot, tensor) in enumerate(zip(arguments.slots, usual)):
        is_open = isinstance(slot, Random) and not slot.bounds and isinstance(tensor, tf.Tensor)
        if is_open and (new := replace(tensor)) is not None:
            yield [*usual[:index], new, *usual[index + 1 :]]


def _filled(dtype: Any, value: Any, tensor: Any) -> Any:
    return tf.fill(tensor.shape, value) if tensor.dtype == dtype else None


def _starting_with(value: float, tensor: Any) -> Any:
    if not tensor.dtype.is_floating:
        return None
    array = np.array(tensor)
    array.flat[:1] = value
    return tf.constant(array)
