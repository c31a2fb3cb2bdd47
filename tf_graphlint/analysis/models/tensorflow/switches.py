"""Calls that change how TensorFlow or Keras works for the whole process."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.values.immutable import NONE, Value
from tf_graphlint.project.settings import Device


def _is_unconditional(call: Invocation) -> bool:
    return call.unit.timeline.python_branch_start <= call.unit.timeline.root_start


def _note_gpu(call: Invocation) -> None:
    if call.unit.platform.device is None:
        call.unit.switch(device=Device.GPU)


@FUNCTIONS.on("tf.experimental.numpy.experimental_enable_numpy_behavior")
def _numpy_behaviour(call: Invocation) -> Value:
    call.unit.switch(numpy_behaviour=True)
    return NONE


@FUNCTIONS.on("tf.config.run_functions_eagerly")
def _run_functions_eagerly(call: Invocation) -> Value:
    # A context manager switches back after its `yield`, which is when its `with` block ends.
    if call.frame.yields:
        return NONE
    # Behind a flag it is a way to debug, and the code is still meant to be traced.
    if _is_unconditional(call):
        call.unit.switch(functions_run_eagerly=call.arguments.constant(0, "run_eagerly", False) is True)
    return NONE


@FUNCTIONS.on(
    "keras.backend.set_floatx",
    "keras.config.set_floatx",
    "keras.config.set_dtype_policy",
    "keras.mixed_precision.set_global_policy",
    "keras.mixed_precision.set_dtype_policy",
)
def _set_floats(call: Invocation) -> Value:
    call.unit.switch(sets_floats=True)
    return NONE


@FUNCTIONS.on("tf.random.set_seed")
def _set_seed(call: Invocation) -> Value:
    call.unit.switch(global_seed=call.site if call.arguments.first != NONE else None)
    return NONE


@FUNCTIONS.on("tf.config.experimental.enable_op_determinism")
def _enable_op_determinism(call: Invocation) -> Value:
    call.unit.switch(op_determinism=True)
    return NONE


# `set_visible_devices([])` is no evidence for a CPU: Keras asks for the physical devices, hidden ones too.
@FUNCTIONS.on("tf.config.experimental.set_memory_growth")
def _set_up_gpu(call: Invocation) -> Value:
    _note_gpu(call)
    return NONE


@FUNCTIONS.on("os.putenv", "os.environ.setdefault")
def _set_environment(call: Invocation) -> Value:
    name, value = call.arguments.constant(0, "", ""), call.arguments.constant(1, "", "")
    if name == "TF_USE_LEGACY_KERAS":
        call.unit.switch(legacy_keras=value in ("1", "true", "True"))
    elif name == "KERAS_BACKEND":
        call.unit.switch(keras_on_tensorflow=value not in ("jax", "torch", "numpy", "openvino"))
    elif name == "TF_DETERMINISTIC_OPS":
        call.unit.switch(op_determinism=value not in ("0", "false", "False"))
    elif name == "CUDA_VISIBLE_DEVICES" and isinstance(value, str) and _is_unconditional(call):
        if value.strip() not in ("", "-1"):
            _note_gpu(call)
        elif call.name == "os.putenv":
            call.unit.switch(device=Device.CPU)
    return NONE
