"""Run a helper in every way that fixed code may run it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

BORDER_MODES = ["constant", "edge", "symmetric", "reflect", "wrap"]


def noise(shape: tuple[int, ...], dtype: str = "float32", seed: int = 0) -> Any:
    """Floats in [0, 1), or integers over the dtype's range (at most 16 bits of it)."""
    rng = np.random.default_rng(seed)
    if dtype == "bool":
        return rng.random(shape) > 0.5
    if np.dtype(dtype).kind == "f":
        return rng.random(shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(max(limits.min, -(2**15)), min(limits.max, 2**16), shape).astype(dtype)


def assert_equal(actual: Any, expected: Any, atol: float = 0.0, mode: str = "eager") -> None:
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), mode
    if expected.dtype == object:
        assert actual.tolist() == expected.tolist(), mode
    else:
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), 0, atol, err_msg=mode)


def assert_equal_when_traced(
    helper: Callable[..., Any],
    arrays: list[Any],
    expected: Any,
    *,
    atol: float = 0.0,
    xla: bool = True,
    static_shape: bool = True,
) -> None:
    """`helper(*arrays)` is `expected` eagerly, in graphs and under XLA, and keeps a static shape."""
    arrays = [np.asarray(array) for array in arrays]
    assert_equal(helper(*arrays), expected, atol)

    plain = tf.function(helper, autograph=False).get_concrete_function(*arrays)
    assert_equal(plain(*map(tf.constant, arrays)), expected, atol, "static shapes, no AutoGraph")
    if static_shape:
        assert plain.output_shapes.as_list() == list(np.shape(expected))

    open_specs = [tf.TensorSpec([None] * array.ndim, array.dtype) for array in arrays]
    converted = tf.function(helper).get_concrete_function(*open_specs)
    assert_equal(converted(*map(tf.constant, arrays)), expected, atol, "open shapes, AutoGraph")
    assert converted.output_shapes.rank == np.ndim(expected)

    if xla:
        compiled = tf.function(helper, input_signature=open_specs, jit_compile=True, autograph=False)
        assert_equal(compiled(*arrays), expected, atol, "XLA")


def assert_gradient_is_right(helper: Callable[[Any], Any], array: Any) -> None:
    """The gradient along one random direction is the finite difference, and is not zero."""
    point = tf.constant(array, tf.float64)
    step = 1e-7 * noise(point.shape, "float64", seed=1)
    with tf.GradientTape() as tape:
        tape.watch(point)
        total = tf.reduce_sum(helper(point) ** 2)
    slope = np.sum(tf.convert_to_tensor(tape.gradient(total, point)) * step)
    difference = np.sum(helper(point + step) ** 2 - helper(point - step) ** 2) / 2
    assert slope != 0
    np.testing.assert_allclose(slope, difference, rtol=1e-4)
