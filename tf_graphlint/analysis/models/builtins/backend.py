"""Asking which backend Keras has. Wherever TensorFlow traces, it is TensorFlow."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.values.immutable import NONE, TEXT, UNKNOWN, Const, Value
from tf_graphlint.analysis.values.lattice import join

_TENSORFLOW = Const("tensorflow")


@FUNCTIONS.on("keras.backend.backend", "keras.config.backend", "keras.backend.config.backend")
def _backend(call: Invocation) -> Value:
    return _TENSORFLOW if call.unit.platform.keras_on_tensorflow else TEXT


@FUNCTIONS.on("os.getenv", "os.environ.get")
def _environment_variable(call: Invocation) -> Value:
    if call.arguments.constant(0, "key", "") != "KERAS_BACKEND" or not call.unit.platform.keras_on_tensorflow:
        return UNKNOWN
    return join(_TENSORFLOW, call.arguments.get(1, "default") or NONE)
