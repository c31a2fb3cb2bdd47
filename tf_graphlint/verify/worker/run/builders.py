"""A function that builds Keras 3 models is compared by what those models predict."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator
from typing import Any, Callable
from unittest import mock

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import op_callbacks
from tensorflow.python.util import dispatch

from ..state import seeded

_BATCH, _OPEN_SIZE = 2, 32


def keras3() -> Any:
    keras = sys.modules.get("keras")
    return keras if hasattr(keras, "KerasTensor") else None


class Builder:
    """Calls a function, and gives the predictions of the functional models that it builds."""

    def __init__(self, function: Callable[..., Any], takes_ops: bool) -> None:
        """With `takes_ops`, an op on a Keras tensor becomes a layer, as on Keras 2."""
        self.function, self._takes_ops = function, takes_ops

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with _recording_models() as models, _OPS_AS_LAYERS.enabled(self._takes_ops), _same_weights():
            result = self.function(*args, **kwargs)
            # Predicting may build more of them.
            return [_predict(model) for model in list(models)] or result


def builds_models(call: Callable[[], object]) -> bool:
    """Whether it gets as far as a `keras.Input`, in which case it may then fail."""
    keras = keras3()
    if keras is None:
        return False
    layer = keras.layers.InputLayer
    with mock.patch.object(layer, "__init__", autospec=True, side_effect=layer.__init__) as made:
        with contextlib.suppress(Exception):
            call()
        return bool(made.called)


@contextlib.contextmanager
def _recording_models() -> Iterator[list[Any]]:
    keras, models = keras3(), list[Any]()
    initialise = keras.Function.__init__

    def record(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        if isinstance(self, keras.Model):
            models.append(self)

    with mock.patch.object(keras.Function, "__init__", record):
        yield models


@contextlib.contextmanager
def _same_weights() -> Iterator[None]:
    """Both versions draw their weights from one seed, and the harness does not take that for randomness."""
    watching = list(context.context().op_callbacks)
    op_callbacks.clear_op_callbacks()
    try:
        with seeded(None, 0):
            yield
    finally:
        for callback in watching:
            op_callbacks.add_op_callback(callback)


def _predict(model: Any) -> Any:
    draws = np.random.default_rng(0)

    def sample(tensor: Any) -> Any:
        shape = [size or (_OPEN_SIZE if axis else _BATCH) for axis, size in enumerate(tensor.shape)]
        return tf.cast(draws.uniform(0, 2, shape), tensor.dtype)

    return model(keras3().tree.map_structure(sample, model.input), training=False)


class _OpsAsLayers(dispatch.GlobalOpDispatcher):  # type: ignore[misc]
    """TensorFlow asks it whenever an op refuses its arguments."""

    is_enabled = False

    @contextlib.contextmanager
    def enabled(self, is_enabled: bool) -> Iterator[None]:
        with mock.patch.object(self, "is_enabled", is_enabled):
            yield

    def handle(self, op: Any, args: Any, kwargs: Any) -> Any:
        leaves = tf.nest.flatten((args, kwargs)) if self.is_enabled else []
        symbolic = [leaf for leaf in leaves if isinstance(leaf, keras3().KerasTensor)]
        if not symbolic:
            return self.NOT_SUPPORTED

        def apply(tensors: list[Any]) -> Any:
            given = dict(zip(map(id, symbolic), tensors))
            filled = tf.nest.map_structure(lambda leaf: given.get(id(leaf), leaf), (args, kwargs))
            return op(*filled[0], **filled[1])

        return _op_layer()(apply)(symbolic)


@functools.cache
def _op_layer() -> Any:
    class OpLayer(keras3().Layer):  # type: ignore[misc]
        def __init__(self, apply: Callable[[list[Any]], Any]) -> None:
            super().__init__(autocast=False)
            self._apply = apply

        def call(self, tensors: list[Any]) -> Any:
            return self._apply(tensors)

    return OpLayer


_OPS_AS_LAYERS = _OpsAsLayers()
_OPS_AS_LAYERS.register()
