"""Gradients of a weighted sum of the results, for the floating-point arguments and trainable variables."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from .inputs import unconverted
from .results import Captured, Difference, Leaf, capture, compare_values, labelled
from .scales import largest
from .tolerances import PRECISIONS, Tolerance

Gradients = dict[str, Leaf]
"""By what they are for. One that is None, or zero throughout, is left out."""
_DRAWS_UNTIL_CUT = 200


def differentiable(tensor: Any) -> bool:
    return isinstance(tensor, (tf.Tensor, tf.Variable)) and bool(tensor.dtype.is_floating)


def weights(shape: Any, output: int) -> Any:
    """Unequal, because the gradient of a plain sum cannot see values change places.

    They are computed from the shape, since XLA cannot pair a constant with a result of data-dependent size.
    """
    steps = (tf.range(tf.reduce_prod(shape)) % 101 * 37 + 11 * output) % 101
    return tf.reshape(tf.cast(steps, tf.float32) / 101 + 0.5, shape)


def backward(
    labels: Sequence[str], variables: Sequence[Any], gain: float = 1
) -> Callable[[Any, Sequence[Any]], Any]:
    """A function that differentiates a call on some tensors. A `gain` changes only how it is rounded."""

    # Only this frame leads to the user's code, so only this one stays open to AutoGraph.
    def run(call: Any, tensors: Sequence[Any]) -> Any:
        sources = sources_by_name(labels, tensors, variables)
        with tf.GradientTape() as tape:
            tape.watch(sources)
            terms = _terms(call(tensors))
        return _dense_gradients(tape, terms, sources, gain)

    return run


@unconverted
def sources_by_name(
    labels: Sequence[str], tensors: Sequence[Any], variables: Sequence[Any]
) -> dict[str, Any]:
    trainable = [variable for variable in variables if variable.trainable]
    named = [*zip(labels, tensors), *((f"trainable variable {i + 1}", v) for i, v in enumerate(trainable))]
    return {name: source for name, source in named if differentiable(source)}


@unconverted
def _terms(value: Any) -> list[Any]:
    outputs = enumerate(y for _, y in labelled(value) if y is not None)
    return [
        tf.reduce_sum(y * tf.cast(weights(tf.shape(y), i), y.dtype)) for i, y in outputs if differentiable(y)
    ]


@unconverted
def _dense_gradients(tape: Any, terms: list[Any], sources: dict[str, Any], gain: float) -> dict[str, Any]:
    gains = None if gain == 1 else [tf.constant(gain, term.dtype) for term in terms]
    found = tape.gradient(terms, sources, gains) if terms and sources else {}
    dense = {name: tf.convert_to_tensor(g) for name, g in found.items() if g is not None}
    return dense if gain == 1 else {name: g / gain for name, g in dense.items()}


def collect(found: dict[str, Any]) -> Gradients:
    leaves = {name: capture(g, f"the gradient for {name}").leaves[0] for name, g in found.items()}
    return {name: leaf for name, leaf in leaves.items() if leaf.array.any()}


def bounds(want: Leaf, tolerance: Tolerance) -> tuple[float, float]:
    """A gradient sums many terms that cancel, so its rounding error follows its largest value."""
    rtol, atol = tolerance.of(want)
    return rtol, atol + rtol * largest(want.array)


def compare(name: str, want: Leaf, got: Leaf | None, tolerance: Tolerance) -> None:
    """Raises `Difference`."""
    rtol, atol = bounds(want, tolerance)
    if got is not None:
        compare_values(want, got, rtol, atol)
    elif not (np.abs(want.array) <= atol).all():
        raise _cut(name)


def require(expected: Gradients, differentiate: Callable[[], Any]) -> None:
    """That the gradients of a random function exist. One draw may rightly make them zero."""
    missing = set(expected)
    for _ in range(_DRAWS_UNTIL_CUT):
        missing -= set(collect(differentiate()))
        if not missing:
            return
    raise _cut(min(missing))


def drawn(like: Gradients, differentiate: Callable[[], Any]) -> Callable[[], Captured]:
    """Draws of the gradients of a random function."""

    def one() -> Captured:
        found = collect(differentiate())
        zeros = {name: Leaf(leaf.path, leaf.dtype, np.zeros_like(leaf.array)) for name, leaf in like.items()}
        leaves = [found.get(name, zeros[name]) for name in like]
        # Its rounding error follows its largest value, as in `bounds`.
        return Captured(leaves=[dataclasses.replace(x, rounding=1e-4 * largest(x.array)) for x in leaves])

    return one


def is_partial(name: str, gradient: Leaf, weighted_sum: Callable[[str, Any], float]) -> bool:
    """Whether finite differences find another slope than the gradient claims."""
    direction = np.random.default_rng(0).uniform(0.5, 1, gradient.array.shape)
    if weighted_sum(name, 0 * direction) != weighted_sum(name, 0 * direction):
        return False
    claimed, size = (float((array * direction).sum()) for array in (gradient.array, np.abs(gradient.array)))
    slopes = list(_slopes(name, gradient, direction, 0.01 * size, weighted_sum))
    return bool(slopes) and all(abs(slope - claimed) > 0.01 * size for slope in slopes)


def _slopes(
    name: str, like: Leaf, direction: Any, resolution: float, weighted_sum: Callable[[str, Any], float]
) -> Iterator[float]:
    """Finite differences, for those steps that are not lost in the rounding of the results."""
    for step in (1e-2, 1e-3):
        high, low = weighted_sum(name, step * direction), weighted_sum(name, -step * direction)
        if PRECISIONS[like.dtype].epsilon * abs(high) < 10 * step * resolution:
            yield (high - low) / (2 * step)


def _cut(name: str) -> Difference:
    return Difference(f"the gradient for {name} is cut: the reference has one")


def completes(name: str, old: Leaf, new: Leaf, weighted_sum: Callable[[str, Any], float]) -> bool:
    """Whether `new` is the true slope of the reference and `old` is not, as when NumPy hid a term of it."""
    direction = new.array - old.array
    direction = direction / np.abs(direction).max()
    claimed_old, claimed_new = (float((leaf.array * direction).sum()) for leaf in (old, new))
    resolution = 0.1 * abs(claimed_new - claimed_old)
    slopes = _slopes(name, old, direction, resolution, weighted_sum)
    return any(abs(slope - claimed_new) < resolution for slope in slopes)
