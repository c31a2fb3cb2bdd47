"""Which devices to run on, and whether a result really came from one."""

from __future__ import annotations

import contextlib
import platform
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from .protocol import CannotRun
from .results import tensors_in

HOST = "CPU:0"


def choose(kind: str | None) -> dict[str, str]:
    """Each device of that kind, or of any, with the name of its hardware."""
    chosen = {}
    for device in tf.config.list_logical_devices():
        if kind is None or device.device_type == kind.upper():
            chosen[_short(device.name)] = _hardware(device.device_type, device.name)
    if not chosen:
        cause = "" if tf.test.is_built_with_gpu_support() else ": this build of it has no GPU support"
        raise CannotRun(f"TensorFlow {tf.__version__} sees no {str(kind).upper()}{cause}")
    return chosen


def computed_elsewhere(value: Any, device: str) -> str | None:
    """The device that holds the result, if that shows that TensorFlow ignored the one it was asked for."""
    places = {_short(_place(tensor)) for tensor in tensors_in(value) if _place(tensor)} or {HOST}
    return None if device in places else min(places)


@contextlib.contextmanager
def full_float32() -> Iterator[None]:
    """Recent GPUs multiply float32 with 10 bits of mantissa by default, far outside any useful tolerance."""
    before = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(before)


def _place(tensor: Any) -> str:
    # TensorFlow keeps a GPU's int32 tensors in host memory, so for them only the op's device tells.
    place: str = tensor.device if tensor.dtype == tf.int32 else getattr(tensor, "backing_device", "")
    return place


def _short(name: str) -> str:
    spec = tf.DeviceSpec.from_string(name)
    return f"{spec.device_type}:{spec.device_index}"


def _hardware(kind: str, name: str) -> str:
    if kind == "CPU":
        return platform.machine()
    # Logical devices may split a physical one, so indices correspond only when the counts do.
    physical = tf.config.get_visible_devices(kind)
    if len(physical) == len(tf.config.list_logical_devices(kind)):
        physical = [physical[tf.DeviceSpec.from_string(name).device_index]]
    names = {tf.config.experimental.get_device_details(d).get("device_name", kind) for d in physical}
    return " or ".join(sorted(names))
