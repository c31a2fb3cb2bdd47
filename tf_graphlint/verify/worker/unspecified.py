"""What the reference's libraries leave open, so that a rewrite may differ there and still be right."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np
from tensorflow.python.framework import op_callbacks

from .errors import is_library

_STABLE = ("stable", "mergesort")


@dataclass
class Unspecified:
    ties: bool = False
    """A sort that need not be stable met equal values."""
    cast: bool = False
    """A float became an integer that cannot hold it."""


@contextlib.contextmanager
def watch() -> Iterator[Unspecified]:
    seen = Unspecified()

    def on_call(frame: FrameType, event: str, method: Any) -> None:
        array = getattr(method, "__self__", None) if event == "c_call" else None
        if isinstance(array, np.ndarray) and method.__name__ in ("argsort", "argpartition"):
            seen.ties |= _has_open_ties(array, frame)

    def on_op(
        op: Any, inputs: Sequence[Any], _attributes: Any, outputs: Sequence[Any], *_: Any, **__: Any
    ) -> None:
        if op in ("Cast", b"Cast") and inputs[0].dtype.is_floating and outputs[0].dtype.is_integer:
            seen.cast |= not np.array_equal(np.trunc(np.asarray(inputs[0], float)), outputs[0])

    outer = sys.getprofile()
    op_callbacks.add_op_callback(on_op)
    with warnings.catch_warnings(record=True) as caught, np.errstate(invalid="warn"):
        warnings.simplefilter("always")
        sys.setprofile(on_call)
        try:
            yield seen
        finally:
            sys.setprofile(outer)
            op_callbacks.remove_op_callback(on_op)
            seen.cast |= any("invalid value encountered in cast" in str(each.message) for each in caught)


def _has_open_ties(array: Any, caller: FrameType) -> bool:
    """The arguments of a compiled method are hidden, but NumPy's functions hold them as `kwds`."""
    options = caller.f_locals.get("kwds") if is_library(caller.f_code.co_filename) else None
    if options is None:
        is_stable = any(kind in caller.f_code.co_consts for kind in _STABLE)
        axes: Sequence[int | None] = range(array.ndim)
    else:
        is_stable = options.get("kind") in _STABLE or bool(options.get("stable"))
        axes = [options.get("axis", -1)]
    return not is_stable and any(_has_ties(array, axis) for axis in axes)


def _has_ties(array: Any, axis: int | None) -> bool:
    ordered = np.moveaxis(np.sort(array, axis), axis or 0, 0)
    # NaN sorts last, so one before the end has another after it.
    return bool(((ordered[:-1] == ordered[1:]) | (ordered[:-1] != ordered[:-1])).any())
