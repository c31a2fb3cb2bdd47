"""Keep the edges from running away with the reference: a number may be a size, or decide when a loop ends."""

from __future__ import annotations

import contextlib
import functools
import math
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any, Callable, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_callbacks

from .watching import is_users, tracing_with

# The first steps are short, since the cost may grow with the cube.
_LARGE = (2**4, 2**8, 2**12, 2**18, 2**24, 2**31, 2**41)
_SMALL = (2**-8, 2**-14, 2**-21, 2**-28)
_SPARE_BYTES = 2**16
_SPARE_SECONDS = 0.25
_SPARE_LINES = 300


class Limits(NamedTuple):
    """The magnitudes that an argument may take, apart from 0."""

    least: float = 0
    most: float = math.inf


class _Stop(BaseException):
    """Not an `Exception`, so that the user's handlers let it pass."""


class TooCostly(Exception):
    """The call was stopped, since it might not have ended."""


class Budget:
    """Runs calls, and stops one that executes many more of the user's lines than the first did."""

    def __init__(self, call: Callable[[Sequence[Any]], Any], usual: Sequence[Any]) -> None:
        self._call, self._usual = call, usual
        self._lines, self._most_lines = 0, math.inf
        self.call(usual)
        self._most_lines = 4 * self._lines + _SPARE_LINES

    def call(self, tensors: Sequence[Any]) -> Any:
        def count(frame: FrameType, event: str, _: Any) -> Any:
            self._lines += event == "line"
            if self._lines > self._most_lines:
                raise _Stop
            return count

        def enter(frame: FrameType, *_: Any) -> Any:
            if _may_never_converge(frame):
                raise _Stop
            return count if is_users(frame.f_code.co_filename) else None

        self._lines = 0
        try:
            with tracing_with(enter):
                return self._call(tensors)
        except _Stop:
            raise TooCostly from None

    def limits(self, index: int) -> Limits:
        """Tries that argument ever larger and ever smaller, until a call costs more than usual or raises."""
        dtype = self._usual[index].dtype
        top = int(float(dtype.max) * 0.9)
        large = list(dict.fromkeys(min(magnitude, top) for magnitude in _LARGE))
        small = _SMALL if dtype.is_floating and dtype.size > 2 else ()
        return Limits(self._last_cheap(index, small, 0.1, 0), self._last_cheap(index, large, 10, math.inf))

    def _last_cheap(self, index: int, magnitudes: Sequence[float], if_none: float, if_all: float) -> float:
        like, known = self._usual[index], if_none
        for magnitude in magnitudes:
            values = magnitude * np.linspace(1, 0.5, math.prod(like.shape)).reshape(like.shape)
            tensor = tf.constant(np.asarray(values, like.dtype.as_numpy_dtype))
            try:
                usual_bytes, usual_seconds = self._usual_cost
                size, seconds = self._cost([*self._usual[:index], tensor, *self._usual[index + 1 :]])
            except Exception:
                return known
            if size > 2 * usual_bytes + _SPARE_BYTES or seconds > 10 * usual_seconds + _SPARE_SECONDS:
                return known
            known = magnitude
        return if_all

    @functools.cached_property
    def _usual_cost(self) -> tuple[int, float]:
        return self._cost(self._usual)

    def _cost(self, tensors: Sequence[Any]) -> tuple[int, float]:
        """Bytes and seconds."""
        start = time.thread_time()
        with _counting_bytes() as sizes:
            self.call(tensors)
        return max(sizes), time.thread_time() - start


def _may_never_converge(frame: FrameType) -> bool:
    """LAPACK's singular value decomposition does not return from a matrix that holds an infinity."""
    if frame.f_code.co_name not in ("svd", "lstsq") or "linalg" not in frame.f_code.co_filename:
        return False
    return bool(np.isinf(frame.f_locals.get("a", 0)).any())


@contextlib.contextmanager
def _counting_bytes() -> Iterator[list[int]]:
    """The size of each result of an op, and at the end the peak of what Python and NumPy allocated."""
    sizes: list[int] = []

    def record(_op: Any, _inputs: Any, _attributes: Any, outputs: Sequence[Any], *_: Any, **__: Any) -> None:
        sizes.extend(4 * (output.shape.num_elements() or 0) for output in outputs)

    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    op_callbacks.add_op_callback(record)
    try:
        yield sizes
    finally:
        op_callbacks.remove_op_callback(record)
        sizes.append(tracemalloc.get_traced_memory()[1] - before)
        if not was_tracing:
            tracemalloc.stop()
