"""What each goal of `ready` asks of TensorFlow. A trial raises what TensorFlow raises, or `Blocked`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

from ..inputs import open_batch
from ..protocol import CannotRun
from . import exporting
from .builders import keras3
from .source import Scene, WatchedSubject

_STEPS = ("train_step", "test_step", "predict_step")


class Goal(NamedTuple):
    trial: Callable[[Scene, WatchedSubject, Sequence[Any]], object]
    """Gets the tensors of one call."""
    mode: str | None
    """After the trial, the harness compares this mode with the eager run."""
    traces: Callable[[Scene], bool] = lambda _: True
    """Whether it makes a graph of this function. If not, its trial is all that the function has to pass."""


def _trace(scene: Scene, subject: WatchedSubject, tensors: Sequence[Any]) -> None:
    subject.traced("graph", subject.arguments.signature).get_concrete_function()


def _compile(scene: Scene, subject: WatchedSubject, tensors: Sequence[Any]) -> None:
    subject.traced("xla", subject.arguments.signature)(*tensors)


def _keras_traces(scene: Scene) -> bool:
    is_step = scene.wanted.name.endswith(_STEPS) and hasattr(scene.receiver, "make_train_function")
    return scene.is_layer or is_step or (scene.traced and not scene.got_keras_tensors)


def build_on_keras_tensors(subject: WatchedSubject) -> None:
    keras: Any = sys.modules.get("tf_keras") or sys.modules["keras"]
    specs = subject.arguments.signature
    inputs = [keras.Input(batch_shape=tuple(spec.shape), dtype=spec.dtype.name) for spec in specs]
    args, kwargs = subject.arguments.fill(inputs)
    subject.callee(*args, **kwargs)


def _run_on_keras3(scene: Scene, subject: WatchedSubject, tensors: Sequence[Any]) -> None:
    if "tf_keras" in sys.modules or keras3() is None:
        raise CannotRun("the command does not run on Keras 3")
    signature = subject.arguments.signature
    if scene.got_keras_tensors:
        build_on_keras_tensors(subject)
    elif _keras_traces(scene):
        subject.traced("graph", signature if scene.traced else open_batch(signature)).get_concrete_function()
    else:
        subject.call(tensors, scene.inputs[1] if scene.inputs else "tensors", all_eager=False)


GOALS = {
    "function": Goal(_trace, "graph"),
    "xla": Goal(_compile, "xla"),
    "keras3": Goal(_run_on_keras3, "graph", _keras_traces),
    "export": Goal(exporting.save, None, exporting.computes),
    "tflite": Goal(exporting.convert, None, exporting.computes),
}
