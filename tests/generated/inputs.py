"""The parameters of generated programs, and the awkward values that they are called with."""

from __future__ import annotations

import enum
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np


class Domain(enum.Enum):
    ANY = enum.auto()
    COUNT = enum.auto()
    """Stays small, since it may become the size of an array."""
    INDEX = enum.auto()


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: str
    shape: tuple[int, ...]
    open_axes: int = 0
    """So many leading axes are `None` in the signature."""
    domain: Domain = Domain.ANY

    @property
    def dims(self) -> list[int | None]:
        return [None if axis < self.open_axes else size for axis, size in enumerate(self.shape)]


_TEXTS = (
    *("cat", "12", "a/cat.1.png", "", "é", "Ünï/ÉTÉ ß.PNG", " 1.5 ", "/", "-3", "1700000000001"),
    *("a, b,  c\n", ".hidden", "1_000", "a//b/", "1700000001.5", "nan", "猫\u00a0", "cat\n"),
)
_NUMBERS = {
    "zeros": (0,),
    "negative": (-1, -2, -7, -0.25, -100, 3),
    "ties": (0.1, 0.1, 0.1, 3, 3),
    "halves": (-2.5, -0.5, 0.5, 1.5, 2.5, 0, 1, 2),
    "powers of 2": tuple(2**n for n in (1, 3, 6, 7, 13, 15, 26, 29)),
    "powers of 10": tuple(10**n for n in (1, 2, 3, 5, 6, 9)),
    "timestamps": (1_700_000_001, 1_700_000_000.5, 1_700_000_000_123, 16_777_217),
    "small": (1e-3, 1e-8, -1e-5, 0),
}
_KINDS = (*_NUMBERS, "plain", "limits", "nan", "infinite")


def _pool(kind: str, parameter: Parameter) -> Sequence[float]:
    """The numbers of this kind that the parameter can hold."""
    dtype = np.dtype(parameter.dtype)
    if parameter.domain is not Domain.ANY:
        odd = (0, 1, 5, -1) if parameter.domain is Domain.COUNT else (0, 2, 7, -1, -9)
        return [n for n in ((1, 2) if kind == "plain" else odd) if n >= 0 or dtype.kind != "u"]
    if dtype.kind == "b":
        return (0,) if kind == "zeros" else (0, 1, 1)
    if dtype.kind == "f":
        top = min(float(np.finfo(dtype).max) * 0.9, 1e20)
        special = {
            "limits": (top, top / 3, -top),
            "nan": (math.nan, 1, -2),
            "infinite": (math.inf, -math.inf, 2),
        }
        pool = [n for n in _NUMBERS.get(kind, ()) if abs(n) <= top]
        return special.get(kind) or pool or [n / 23 for n in range(3, 60)]
    low, top = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    if kind == "limits":
        return (top, top - 1, top - 5, 2**53 + 1 if top > 2**53 else low + 1)
    return [int(n) for n in _NUMBERS.get(kind, ()) if low <= n <= top] or range(1, 10)


def _array(parameter: Parameter, kind: str, draws: random.Random, size: int | None = None) -> np.ndarray:
    """`size` replaces that of the first open axis."""
    if parameter.dtype == "string":
        return np.array(draws.choice(_TEXTS[:3] if kind == "plain" else _TEXTS).encode(), object)
    shape = parameter.shape if size is None or not parameter.open_axes else (size, *parameter.shape[1:])
    numbers = draws.choices(_pool(kind, parameter), k=math.prod(shape))
    return np.array(numbers, parameter.dtype).reshape(shape)


def plain(parameter: Parameter) -> np.ndarray:
    return _array(parameter, "plain", random.Random(repr(parameter)))


def calls(parameters: Sequence[Parameter], seed: int) -> Iterator[list[np.ndarray]]:
    """The plain arguments first, then each kind of edge in all of them, and then mixtures."""
    draws = random.Random(seed)
    yield [plain(each) for each in parameters]
    for kind in _KINDS:
        yield [_array(each, kind, draws) for each in parameters]
    if any(each.open_axes for each in parameters):
        for size in (0, 1, 5):
            yield [_array(each, "plain", draws, size) for each in parameters]
        if len(parameters) > 1:
            yield [_array(each, "plain", draws, draws.choice((1, 5, None))) for each in parameters]
    # A scalar shows one number a call.
    for _ in range(14 if any(not each.shape for each in parameters) else 4):
        yield [_array(each, draws.choice(_KINDS), draws) for each in parameters]
