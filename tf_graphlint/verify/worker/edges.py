"""Inputs at the edges, where a rewrite that agrees on ordinary values most often does not."""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from .costs import Limits
from .inputs import ArgumentSlots, Given, Random
from .protocol import Aspect
from .state import reachable

_MOST_CONSTANTS = 6
_MOST_ALONE = 3
"""So many arguments also get an edge alone, while the others keep their usual values."""
_TEXTS = ("", " 1.5 ", "-12", "1700000000001", "1700000001.5", "ÉTÉ ß/猫.tar.gz", "a,b  c.\n", "a/b/c d")
_TIMESTAMPS = (1_700_000_001, 1_700_000_000_123)


@dataclass(frozen=True)
class Edge:
    aspect: Aspect
    tensors: list[Any]
    narrower: Sequence[Edge] = ()
    """The same edge in one argument at a time, since labels or sizes rarely accept what the data does."""


def constants_of(function: Any) -> list[Any]:
    """The integers and short texts in its code and its tables. A key is never met by chance."""
    found: list[Any] = []
    for item in reachable(function):
        if inspect.isfunction(item):
            found += _flat([value for value in item.__code__.co_consts if value != item.__doc__])
        else:
            found += list(item)[:_MOST_CONSTANTS] if type(item) is dict else [item]
    usable = (c for c in found if type(c) is int or (type(c) in (str, bytes) and len(c) < 40))
    return list(dict.fromkeys(usable))


def _flat(value: Any) -> list[Any]:
    if inspect.iscode(value):
        return _flat(value.co_consts)
    is_nested = isinstance(value, (list, tuple, frozenset))
    return [leaf for item in value for leaf in _flat(item)] if is_nested else [value]


def open_slots(arguments: ArgumentSlots) -> dict[int, Random]:
    """Those whose values the harness chooses, by position."""
    found = {}
    for index, slot in enumerate(arguments.slots):
        if isinstance(slot, Random) and not slot.layout:
            found[index] = slot
        elif isinstance(slot, Given) and slot.watched and isinstance(slot.tensor, tf.Tensor):
            found[index] = Random(slot.tensor.dtype, slot.tensor.shape.as_list())
    return found


def of_values(
    arguments: ArgumentSlots, usual: Sequence[Any], constants: Sequence[Any], limits: Mapping[int, Limits]
) -> Iterator[Edge]:
    """They have the shapes of `usual`, and so need no new trace."""
    for aspect in Aspect:
        options = {
            index: list(_tensors(aspect, slot, usual[index], constants, limits.get(index, Limits())))
            for index, slot in open_slots(arguments).items()
        }
        for turn in range(max(map(len, options.values()), default=0)):
            chosen = {index: found[turn] for index, found in options.items() if turn < len(found)}
            alone = list(chosen)[:_MOST_ALONE] if len(chosen) > 1 else []
            narrower = [Edge(aspect, _replaced(usual, {index: chosen[index]})) for index in alone]
            if aspect is Aspect.ZEROS:
                # A zero matters most beside other values, as a divisor or a mask.
                yield from narrower
                narrower = []
            yield Edge(aspect, _replaced(usual, chosen), narrower)


def of_shapes(arguments: ArgumentSlots, usual: Sequence[Any], limits: Mapping[int, Limits]) -> Iterator[Edge]:
    slots = open_slots(arguments)
    places: dict[Any, list[tuple[int, int]]] = {}
    for index, slot in slots.items():
        for axis, size in enumerate(slot.shape):
            if isinstance(size, str):
                places.setdefault(axis if size == "?" else size, []).append((index, axis))
    for dimension in list(places.values())[:_MOST_ALONE]:
        if all(slots[index].may_be_empty for index, _ in dimension):
            yield Edge(Aspect.EMPTY, _resized(usual, dimension, 0))
    if places:
        # Among five values, the quartiles fall on values, so that an infinity beside them has no weight.
        longer = _resized(usual, next(iter(places.values())), 5)
        yield from (
            edge for edge in of_values(arguments, longer, (), limits) if edge.aspect is Aspect.INFINITY
        )
    # Each argument in turn is the longest, as far as the names of the sizes allow.
    apart = [dimension for name, dimension in places.items() if isinstance(name, str)]
    apart += [
        [(index, axis)]
        for name, dimension in places.items()
        for index, axis in dimension
        if isinstance(name, int) and len(dimension) > 1 and slots[index].has_own_sizes
    ]
    for dimension in apart[: 2 * _MOST_ALONE] if len(slots) > 1 else ():
        longest = max(usual[index].shape[axis] for each in places.values() for index, axis in each)
        yield Edge(Aspect.SIZES, _resized(usual, dimension, longest + 1))


def _replaced(usual: Sequence[Any], tensors: Mapping[int, Any]) -> list[Any]:
    return [tensors.get(index, tensor) for index, tensor in enumerate(usual)]


def _resized(usual: Sequence[Any], places: Sequence[tuple[int, int]], size: int) -> list[Any]:
    tensors = list(usual)
    for index, axis in places:
        array = tensors[index].numpy().take(np.arange(size), axis, mode="wrap")
        tensors[index] = tf.constant(array, tensors[index].dtype)
    return tensors


def _tensors(
    aspect: Aspect, slot: Random, usual: Any, constants: Sequence[Any], limits: Limits
) -> Iterator[Any]:
    dtype, shape = slot.dtype, usual.shape.as_list()
    count = math.prod(shape)
    if not count or dtype.is_complex:
        return
    if dtype == tf.string:
        texts = [*_TEXTS, *[c for c in constants if not isinstance(c, int)][:_MOST_CONSTANTS]]
        arrays = _spread(texts, count) if aspect is Aspect.TEXT else []
    elif dtype == tf.bool:
        arrays = {Aspect.ZEROS: [[False] * count], Aspect.TIES: [[True] * count]}.get(aspect, [])
    elif aspect in (Aspect.NAN, Aspect.INFINITY, Aspect.SMALL):
        is_open = dtype.is_floating and not slot.bounds and not (aspect is Aspect.SMALL and limits.least)
        arrays = _altered(aspect, usual.numpy()) if is_open else []
    else:
        low, high = slot.bounds or (dtype.min, dtype.max)
        if dtype.is_floating:
            low, high = float(low), float(high)
        numbers = _numbers(aspect, dtype, count, constants)
        arrays = _spread([n for n in numbers if low <= n <= high and abs(n) <= limits.most], count)
    for array in arrays:
        yield tf.constant(np.array(array, dtype.as_numpy_dtype).reshape(shape), dtype)


def _numbers(aspect: Aspect, dtype: Any, count: int, constants: Sequence[Any]) -> Sequence[float]:
    top = float(dtype.max) * 0.9 if dtype.is_floating else int(dtype.max)
    if aspect is Aspect.ZEROS:
        return [0]
    if aspect is Aspect.NEGATIVE:
        step = 0.75 if dtype.is_floating else 1
        return [-1 - step * n for n in np.random.default_rng(0).permutation(max(count, 2)).tolist()]
    if aspect is Aspect.TIES:
        if count == 1:
            return [1, 2.5] if dtype.is_floating else [1]
        return [1, 2, 2, 1, 2, 0][:count]
    if aspect is Aspect.POWERS:
        return [8, 1000, 2**13, 10, 100, 2**29, 128, 10**6, 2**15]
    if aspect is not Aspect.LARGE:
        return []
    if top < _TIMESTAMPS[0]:
        return [top, top - 1, top - 5]
    if dtype.is_floating:
        # They are far apart, so that their differences are more than rounding, and their squares still fit.
        return [_TIMESTAMPS[0] + 0.5, 3e9, 2.5e7]
    named = [c for c in constants if isinstance(c, int) and abs(c) > 2**24][:2]
    return [*_TIMESTAMPS, 2**31 - 1, 2**53 + 1, *(n + step for n in named for step in (1, 0))]


def _spread(values: Sequence[Any], count: int) -> list[list[Any]]:
    """The fewest arrays of that size in which each value occurs."""
    endless = itertools.cycle(values)
    return [list(itertools.islice(endless, count)) for _ in range(math.ceil(len(values) / count))]


def _altered(aspect: Aspect, usual: Any) -> list[Any]:
    usual = np.asarray(usual)
    if aspect is Aspect.SMALL:
        # Each row is far smaller than the one before it, which also makes a matrix nearly singular.
        exponents = np.arange(1, len(usual) + 1) % 3 if usual.ndim else np.array(2)
        step = 1e-1 if usual.dtype.itemsize == 2 else 1e-4
        return [(usual.T * step**exponents).T]
    arrays = []
    specials = [np.nan, np.nan] if aspect is Aspect.NAN else [np.inf, -np.inf]
    for place, special in dict.fromkeys(zip((usual.size // 2, 0), specials)):
        arrays.append(usual.copy())
        arrays[-1].flat[place] = special
    return arrays
