"""Read a dataset or an iterator that a function returned. It may never end."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

_MOST_BYTES = 2**27


class Limits(NamedTuple):
    whole: int
    """The most elements that are read in search of the end."""
    start: int
    """How many are kept of one that goes on."""


ONCE = Limits(5000, 1000)
PER_DRAW = Limits(256, 32)
PER_TRIAL = Limits(128, 128)


@dataclass(frozen=True)
class Stream:
    elements: list[Any]
    ended: bool
    length: float | None
    """Infinite if it is known never to end, and None if nothing is known."""


def is_stream(value: Any) -> bool:
    return isinstance(value, (tf.data.Dataset, Iterator))


def read(value: Any, limits: Limits) -> Stream:
    count = int(value.cardinality()) if isinstance(value, tf.data.Dataset) else tf.data.UNKNOWN_CARDINALITY
    length = {tf.data.INFINITE_CARDINALITY: math.inf, tf.data.UNKNOWN_CARDINALITY: None}.get(count, count)
    most = limits.start if length is not None and length > limits.whole else limits.whole
    elements: list[Any] = []
    size = 0
    for element in value:
        if len(elements) == most or size > _MOST_BYTES:
            return Stream(elements[: limits.start], ended=False, length=length)
        # A generator may fill one buffer again and again.
        elements.append(element.copy() if isinstance(element, (np.ndarray, list, dict)) else element)
        size += 4 * sum(math.prod(part.shape) for part in _dense_parts(element))
    return Stream(elements, ended=True, length=len(elements))


def _dense_parts(element: Any) -> list[Any]:
    return [part for part in tf.nest.flatten(element) if isinstance(part, (tf.Tensor, np.ndarray))]
