"""Tell small results from rounding noise, so that the absolute tolerance can follow their scale.

A learning rate of 1e-7 and the sum of `x - mean(x)` look alike. But when the inputs change in their last
bits, the rate hardly moves and the sum moves by its whole size.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from .results import Leaf
from .tolerances import Noise, Precision, Tolerance

Key = tuple[int, str]
"""A group of calls whose inputs have one scale, and the key of a leaf."""
Observed = Mapping[tuple[int, int, str], Leaf]
"""What a series of calls gave, by group, call and path."""

_PROBES = 3
PROBES_OF_TINY = 8
"""Noise takes few values, so it may well repeat itself a few times."""
MARGIN = 8


@dataclass(frozen=True)
class Probe:
    """A slight change to what a function is given. The default changes nothing."""

    number: int = 0
    epsilon: float = 0
    integers: bool = False

    @property
    def gain(self) -> float:
        """A factor for gradients. Those of a linear function depend on no input, but their rounding on it."""
        return 1 + 0.137 * self.number

    def moved(self, tensor: Any) -> Any:
        if isinstance(tensor, (tf.SparseTensor, tf.RaggedTensor)):
            return tensor.with_values(self.moved(tensor.values))
        generator = np.random.default_rng([self.number, *tensor.shape])
        if self.epsilon and (tensor.dtype.is_floating or tensor.dtype.is_complex):
            factor = 1 + 2 * self.epsilon * generator.uniform(-1, 1, tensor.shape)
            return tf.constant(np.asarray(tensor.numpy() * factor).astype(tensor.dtype.as_numpy_dtype))
        if self.integers and tensor.dtype.is_integer:
            step = generator.integers(0, 2, tensor.shape) * (tensor.numpy() < tensor.dtype.max)
            return tf.constant(np.asarray(tensor.numpy() + step).astype(tensor.dtype.as_numpy_dtype))
        return tensor


def largest(array: Any) -> float:
    return float(np.abs(array[np.isfinite(array)]).max(initial=0))


def sizes(observed: Observed) -> dict[Key, float]:
    found: dict[Key, float] = {}
    for (group, _, _), leaf in observed.items():
        if leaf.inexact:
            found[group, leaf.key] = max(found.get((group, leaf.key), 0), largest(leaf.array))
    return found


def small(observed: Observed, tolerance: Tolerance) -> dict[Key, Precision]:
    """Those for which the default `atol` is too much. It grows with the inputs outside the first group."""
    size = sizes(observed)
    inexact = {(group, leaf.key): leaf.dtype for (group, _, _), leaf in observed.items() if leaf.inexact}
    precisions = {key: tolerance.precision(dtype) for key, dtype in inexact.items()}
    return {key: p for key, p in precisions.items() if key[0] or size[key] * p.share < p.atol}


def ceilings(
    observe: Callable[[Probe], Observed], tolerance: Tolerance, only: Iterable[Key] | None = None
) -> dict[Key, float]:
    """The most that `atol` may be for what is small but not zero, or the least if it is noise."""
    plain = observe(Probe())
    size = sizes(plain)
    wanted = size.keys() if only is None else set(only)
    keys = {key: p for key, p in small(plain, tolerance).items() if size[key] and key in wanted}
    noise = dict.fromkeys(keys, 0.0)
    for number in range(1, PROBES_OF_TINY + 1):
        unsure = [key for key in keys if noise[key] < size[key] / 4]
        tiny = any(size[key] < keys[key].atol for key in unsure)
        if not unsure or (number > _PROBES and not tiny):
            break
        probes = [Probe(number, max(keys[key].epsilon for key in unsure))]
        probes += [Probe(number, integers=True)] if tiny else []
        for probe in probes:
            with contextlib.suppress(Exception):  # The function need not accept the changed inputs.
                for key, moved in _movements(plain, observe(probe), probe.integers):
                    # Integers change by much, so they show only noise that is all of a tiny result.
                    if key in keys and (not probe.integers or size[key] / 2 <= moved < keys[key].atol):
                        noise[key] = max(noise[key], moved)
    found: dict[Key, float] = {}
    for key, precision in keys.items():
        if noise[key] < size[key] / 4:
            found[key] = max(precision.share * size[key], MARGIN * noise[key])
        # In a deep network, a gradient that cancels to zero is noise of about the default `atol`.
        elif precision.atol / MARGIN < size[key] < precision.atol * MARGIN:
            found[key] = Noise(MARGIN * size[key])
    return found


def growth(tensors: Sequence[Any]) -> float:
    """Rounding errors grow with inputs beyond the usual -3..3."""
    dense = [t for t in tensors if isinstance(t, tf.Tensor) and (t.dtype.is_floating or t.dtype.is_integer)]
    return min(max([3, *(largest(np.asarray(t.numpy(), float)) for t in dense)]) / 3, 100)


def _movements(plain: Observed, probed: Observed, across_zero: bool) -> Iterable[tuple[Key, float]]:
    for place, leaf in plain.items():
        # A gradient that is zero throughout is left out.
        other = probed[place].array if place in probed else np.zeros_like(leaf.array)
        if leaf.inexact and other.shape == leaf.array.shape:
            with np.errstate(all="ignore"):
                counted = np.sign(other) != np.sign(leaf.array) if across_zero else True
                yield (place[0], leaf.key), largest(np.asarray((other - leaf.array) * counted))
