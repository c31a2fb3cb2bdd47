"""How far a value may be off."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .protocol import Options

if TYPE_CHECKING:
    from .results import Leaf


class Precision(NamedTuple):
    rtol: float
    atol: float
    share: float
    """`atol` is at most this share of the largest value, unless rounding explains more."""
    epsilon: float
    tiny: float
    """The smallest normal number. Some kernels flush what is below it to zero."""


class Noise(float):
    """In place of a ceiling: what a result may be off by that is zero but for rounding."""


_SINGLE = Precision(1e-4, 1e-5, 1e-3, 2**-23, 2**-126)
_DOUBLE = Precision(1e-7, 1e-9, 1e-6, 2**-52, 2**-1022)
# Loosest first.
PRECISIONS = {
    "bfloat16": Precision(3e-2, 3e-2, 3e-2, 2**-7, 2**-126),
    "float16": Precision(1e-2, 1e-2, 1e-2, 2**-10, 2**-22),
    "float32": _SINGLE,
    "complex64": _SINGLE,
    "float64": _DOUBLE,
    "complex128": _DOUBLE,
}


class Tolerance:
    """Allows `atol + rtol * abs(expected)`. A result is no more precise than the inputs it came from."""

    def __init__(self, options: Options, input_dtypes: Sequence[str]) -> None:
        self.options = options
        self._input_dtypes = input_dtypes
        self._ceilings: Mapping[str, float] = {}
        self.growth = 1.0
        self.used: dict[str, dict[str, float]] = {}

    def scaled(self, ceilings: Mapping[str, float], growth: float) -> Tolerance:
        """The default `atol` is multiplied by `growth`, and then held below the ceiling for a leaf's key."""
        scaled = copy.copy(self)
        scaled._ceilings, scaled.growth = ceilings, growth
        return scaled

    def precision(self, dtype: str) -> Precision:
        involved = {"float32" if dtype == "float" else dtype, *self._input_dtypes}
        return next(precision for name, precision in PRECISIONS.items() if name in involved)

    def of(self, leaf: Leaf) -> tuple[float, Any]:
        if not leaf.inexact:
            return 0.0, self.options.atol or 0.0
        precision = self.precision(leaf.dtype)
        rtol = precision.rtol if self.options.rtol is None else self.options.rtol
        atol = precision.atol if self.options.atol is None else self.options.atol
        self.used[leaf.dtype] = {"rtol": rtol, "atol": atol}
        if self.options.atol is None:
            atol *= self.growth
            limit = self._ceilings.get(leaf.key, atol)
            atol = max(atol, limit) if isinstance(limit, Noise) else min(atol, max(limit, precision.tiny))
        return rtol, atol + leaf.rounding
