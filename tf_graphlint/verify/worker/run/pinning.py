"""Make TensorFlow's common random ops give fixed values: the same eagerly, in a graph and under XLA.

A model with dropout can then be compared value by value. Its distributions would take a thousand calls.
"""

from __future__ import annotations

import contextlib
import random
import sys
from collections.abc import Iterator
from typing import Any, Callable
from unittest import mock

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_random_ops, gen_stateless_random_ops_v2

_PRIME = 2**24 - 3


@contextlib.contextmanager
def pinned_randomness() -> Iterator[None]:
    stateful: dict[str, Any] = {
        "random_uniform": _uniform,
        "random_standard_normal": _normal,
        "truncated_normal": _truncated_normal,
        "random_uniform_int": _integers,
        "multinomial": _categorical,
    }
    stateless: dict[str, Any] = {
        "stateless_random_uniform_v2": _without_key(_uniform),
        "stateless_random_normal_v2": _without_key(_normal),
        "stateless_truncated_normal_v2": _without_key(_truncated_normal),
        "stateless_random_uniform_int_v2": _without_key(_integers),
        "stateless_random_get_key_counter": lambda *_, **__: (tf.ones(1, tf.uint64), tf.ones(2, tf.uint64)),
    }
    with (
        mock.patch.multiple(gen_random_ops, **stateful),
        mock.patch.multiple(gen_stateless_random_ops_v2, **stateless),
        mock.patch.object(random, "randint", _fixed_for_keras(random.randint)),
        mock.patch.object(np.random, "randint", _fixed_for_keras(np.random.randint)),
    ):
        yield


def _fractions(shape: Any) -> Any:
    """Between 0 and 1, from integer arithmetic, on which all modes agree."""
    shape = tf.cast(shape, tf.int64)
    places = (tf.range(tf.reduce_prod(shape)) * 7919 + 104_729) % _PRIME
    mixed = (places * places % _PRIME * places + 12_345) % _PRIME
    return tf.reshape((tf.cast(mixed, tf.float32) + 1) / 2**24, shape)


def _uniform(shape: Any, dtype: Any = tf.float32, **_: Any) -> Any:
    return tf.cast(_fractions(shape), dtype)


def _normal(shape: Any, dtype: Any = tf.float32, **_: Any) -> Any:
    # The logistic distribution is close enough, and its inverse is computed alike everywhere.
    inner = _fractions(shape) * 0.99 + 0.005
    return tf.cast(0.57 * tf.math.log(inner / (1 - inner)), dtype)


def _truncated_normal(shape: Any, dtype: Any = tf.float32, **_: Any) -> Any:
    return tf.clip_by_value(_normal(shape, dtype), -2, 2)


def _integers(shape: Any, minval: Any, maxval: Any, **_: Any) -> Any:
    return minval + tf.cast(_fractions(shape) * 2**24, minval.dtype) % (maxval - minval)


def _categorical(logits: Any, num_samples: Any, output_dtype: Any = tf.int64, **_: Any) -> Any:
    limits = tf.cumsum(tf.nn.softmax(tf.cast(logits, tf.float32)), axis=1)[:, None, :-1]
    drawn = _fractions([tf.shape(logits)[0], num_samples, 1])
    return tf.reduce_sum(tf.cast(limits < drawn, output_dtype), axis=2)


def _without_key(draw: Callable[..., Any]) -> Callable[..., Any]:
    return lambda shape, key, counter, alg, **options: draw(shape, **options)


def _fixed_for_keras(draw: Callable[..., Any]) -> Callable[..., Any]:
    """Keras draws the seeds of its ops in Python, which would pass for the user's own randomness."""

    def randint(*args: Any, **kwargs: Any) -> Any:
        is_keras = sys._getframe(1).f_globals.get("__name__", "").startswith(("keras.", "tf_keras."))
        return 1 if is_keras and not kwargs and len(args) <= 2 else draw(*args, **kwargs)

    vars(randint)["autograph_info__"] = None  # AutoGraph calls it as it is.
    return randint
