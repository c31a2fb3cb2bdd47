"""Compare functions that draw random numbers, by the distribution of their results.

Seeds cannot make them agree: NumPy, TensorFlow and XLA have different generators, and XLA ignores seeds.
So each of many results is reduced to a few statistics, and each statistic goes through two tests that
assume nothing about its distribution.
"""

from __future__ import annotations

import functools
import math
import zlib
from collections.abc import Iterator
from typing import Any, Callable

import numpy as np

from . import streams
from .results import Captured, Difference, Leaf, capture, compare_types
from .tolerances import Tolerance

DRAWS = 400
_FALSE_ALARM = 1e-6
"""The chance that equal distributions are called different, for one input."""
_PROBES = 4
_SINGLE_ELEMENTS = 16


def draw(value: Any) -> Captured:
    return capture(value, limits=streams.PER_DRAW)


class Draws:
    """The statistics of many results. Each has a slack: how far rounding alone may move it."""

    def __init__(
        self, call: Callable[[], Captured], tolerance: Tolerance, like: Captured | None = None
    ) -> None:
        self.first = call()
        self.examples: list[Captured] = []
        """For each part of the result, the first draw that held values and was unlike the very first."""
        first = {leaf.path: leaf.array for leaf in self.first.leaves}
        unvaried = {leaf.key for leaf in self.first.leaves}
        rows = []
        for index in range(DRAWS):
            result = call() if index else self.first
            compare_types(like or self.first, result)
            watched = (leaf for leaf in result.leaves if leaf.key in unvaried and _has_values(leaf))
            if new := [leaf for leaf in watched if not np.array_equal(leaf.array, first.get(leaf.path, ()))]:
                self.examples.append(Captured(leaves=new))
                unvaried -= {leaf.key for leaf in new}
            leaves = _pooled(result.leaves)
            rows.append([row for leaf in leaves for row in _statistics(leaf, *tolerance.of(leaf))])
        self.names = [name for name, _, _ in rows[0]]
        table = np.array([[numbers for _, *numbers in row] for row in rows]).reshape(DRAWS, -1, 2)
        self.values, self.slack = table[..., 0], table[..., 1].max(axis=0)
        self.shapes = [leaf.array.shape for leaf in self.first.leaves]


def compare_draws(expected: Draws, actual: Draws) -> None:
    """Raises `Difference`."""
    if expected.names != actual.names:
        raise Difference(f"the results have shapes {actual.shapes}, expected {expected.shapes}")
    series = [
        (name, expected.values[:, i], actual.values[:, i], expected.slack[i])
        for i, name in enumerate(expected.names)
    ]
    series += _joint(series)
    # Each series has four one-sided tests of its tails, and one of its whole distribution.
    chance = _FALSE_ALARM / (5 * max(len(series), 1))
    for name, want, got, slack in series:
        if problem := _disagreement(want, got, slack, chance):
            if (np.ptp(actual.values, axis=0) == 0).all() and np.ptp(want) > slack:
                raise Difference(
                    f"all {DRAWS} calls gave one result, and the reference's vary: a random value is frozen"
                )
            raise Difference(f"over {DRAWS} calls, {name} {problem}")


def _disagreement(want: Any, got: Any, slack: float, chance: float) -> str | None:
    # If both have one distribution, the k most extreme draws all come from one side with chance < 2**-k.
    outliers = max(
        (a > b.max() + slack).sum() for x, y in ((want, got), (got, want)) for a, b in ((x, y), (-x, -y))
    )
    if outliers >= -math.log2(chance):
        return (
            f"ranges from {got.min():.6g} to {got.max():.6g}, expected {want.min():.6g} to {want.max():.6g}"
        )
    # The Kolmogorov-Smirnov distance, against its bound of e * exp(-n * d**2).
    want, got = np.sort(want), np.sort(got)
    gap = max(
        (np.searchsorted(a, a, "right") - np.searchsorted(b, a + slack, "right")).max() / DRAWS
        for a, b in ((want, got), (got, want))
    )
    if gap > math.sqrt((1 - math.log(chance)) / DRAWS):
        return f"has another distribution: the cumulative probabilities differ by {gap:.2f}"
    return None


def _joint(series: list[tuple[str, Any, Any, float]]) -> list[tuple[str, Any, Any, float]]:
    """Sums and differences across results, which show whether an image and its mask move together."""
    scaled = []
    for name, want, got, slack in series:
        scale = np.concatenate([want, got]).std()
        if name.startswith("weighted sum 1") and scale > slack:
            scaled.append((name.partition(" of ")[2], want / scale, got / scale, slack / scale))
    return [
        (f"the relation of {a[0]} to {b[0]}", a[1] + sign * b[1], a[2] + sign * b[2], a[3] + b[3])
        for a, b in zip(scaled, scaled[1:])
        for sign in (1, -1)
    ]


def _has_values(leaf: Leaf) -> bool:
    return bool(np.isfinite(leaf.array).any() if leaf.inexact else leaf.array.size)


def _pooled(leaves: list[Leaf]) -> list[Leaf]:
    """The first elements of a dataset count singly and the rest together, which saves most of the work."""
    by_key: dict[str, list[Leaf]] = {}
    for leaf in leaves:
        by_key.setdefault(leaf.key, []).append(leaf)
    pooled = []
    for key, alike in by_key.items():
        pooled += alike[:_SINGLE_ELEMENTS]
        if rest := alike[_SINGLE_ELEMENTS:]:
            values = np.concatenate([leaf.array.ravel() for leaf in rest])
            pooled.append(Leaf(f"{rest[0].path} and later", rest[0].dtype, values, key))
    return pooled


def _statistics(leaf: Leaf, rtol: float, atol: float) -> Iterator[tuple[str, float, float]]:
    for axis, size in enumerate(leaf.array.shape):
        yield f"dimension {axis} of {leaf.path}", size, 0
    flat = leaf.array.ravel()
    if not leaf.numeric:
        flat = np.array([zlib.crc32(text) for text in flat])
    elif flat.dtype.kind == "c":
        flat = np.concatenate([flat.real, flat.imag])
    flat = flat.astype(float) if flat.size else np.zeros(1)
    finite = np.isfinite(flat)
    yield f"the number of infinite or NaN values in {leaf.path}", flat.size - finite.sum(), 0
    flat = np.where(finite, flat, 0)
    slack = atol + rtol * np.abs(flat)
    widest = slack.max()
    for name, value in (("mean", flat.mean()), ("spread", flat.std()), ("minimum", flat.min())):
        yield f"the {name} of {leaf.path}", value, widest
    yield f"the maximum of {leaf.path}", flat.max(), widest
    weights = _weights(flat.size)
    for probe, (total, total_slack) in enumerate(zip(weights @ flat, np.abs(weights) @ slack)):
        index = probe * (flat.size - 1) // (_PROBES - 1)
        yield f"value {probe + 1} of {_PROBES} sampled from {leaf.path}", flat[index], slack[index]
        yield f"weighted sum {probe + 1} of {leaf.path}", total, total_slack + 1e-12 * abs(total)


@functools.lru_cache(maxsize=64)
def _weights(size: int) -> Any:
    return np.random.default_rng(0).standard_normal((_PROBES, size))
