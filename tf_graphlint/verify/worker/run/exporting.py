"""The trials for `--for export` and `--for tflite`: really save the function, and really convert it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf

from ..errors import is_library
from ..inputs import open_batch
from ..protocol import CannotRun, Location
from .messages import Blocked
from .source import Scene, WatchedSubject

_BRIDGES = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
_LACKING = re.compile(r"^(TF Select|Custom) ops: (.+)$", re.MULTILINE)


def save(scene: Scene, subject: WatchedSubject, tensors: Sequence[Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _save(scene, subject, folder)


def convert(scene: Scene, subject: WatchedSubject, tensors: Sequence[Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        graph = _save(scene, subject, folder)
        try:
            tf.lite.TFLiteConverter.from_saved_model(folder, ["serving_default"]).convert()
        except Exception as error:
            lacking = dict(_LACKING.findall(str(error)))
            if not lacking:
                raise
            ops = lacking.get("Custom") or lacking["TF Select"]
            remedy = "not even with" if "Custom" in lacking else "only with"
            detail = f"TFLite has no builtin for {ops}, which converts {remedy} `SELECT_TF_OPS`"
            raise Blocked(detail, _line_of(graph, ops.split(", ")), "TFG509") from error


def computes(scene: Scene) -> bool:
    """A function that takes no real tensor builds a model, or a part of one."""
    return bool(scene.arguments.signature) and not scene.got_keras_tensors


def _built_by(scene: Scene, subject: WatchedSubject) -> tuple[Any, Any, list[Any]]:
    model: Any = None if scene.got_keras_tensors else subject.call([], "tensors")
    if not getattr(model, "inputs", None):
        raise CannotRun("it returns no functional model, so it is tried only as a part of one")
    signature = [tf.TensorSpec(each.shape, each.dtype) for each in model.inputs]

    def infer(*inputs: Any) -> Any:
        return model(tf.nest.pack_sequence_as(model.input, inputs), training=False)

    return model, tf.function(infer, autograph=False), signature


def _save(scene: Scene, subject: WatchedSubject, folder: str) -> Any:
    """Returns the graph. A model is saved as it is, and anything else with all that it uses."""
    saved: Any = scene.receiver
    if computes(scene):
        traced, signature = subject.traced("graph", None), open_batch(subject.arguments.signature)
    else:
        saved, traced, signature = _built_by(scene, subject)
    is_model = not computes(scene) or (
        scene.is_layer and _is_outermost_model(saved, scene.versions.heap.models)
    )
    if not is_model:
        saved = tf.Module()
        tables = scene.holders.of_type(tf.saved_model.experimental.TrackableResource)
        saved.used = [scene.receiver if scene.is_layer else None, *subject.variables, *tables]

    def flattened(*inputs: Any) -> list[Any]:
        return [each for each in tf.nest.flatten(traced(*inputs), expand_composites=True) if each is not None]

    graph = traced.get_concrete_function(*signature).graph
    if any(op.type in _BRIDGES for op in _ops_in(graph)):
        raise Blocked(
            "a saved model cannot hold the callback of a bridge", _line_of(graph, _BRIDGES), "TFG115"
        )
    served = traced if is_model else tf.function(flattened, autograph=False)
    tf.saved_model.save(saved, folder, signatures=served.get_concrete_function(*signature))
    return graph


def _is_outermost_model(layer: Any, models: list[Any]) -> bool:
    """The outputs of a model within another are no signature."""
    holders = (model for model in models if model is not layer)
    is_held = any(inner is layer for model in holders for inner in model._flatten_layers())
    return hasattr(layer, "make_train_function") and not is_held


def _ops_in(graph: Any) -> Iterator[Any]:
    yield from graph.get_operations()
    for function in graph._functions.values():
        yield from function.graph.get_operations() if hasattr(function, "graph") else ()


def _line_of(graph: Any, types: Sequence[str]) -> Location | None:
    frames = (frame for op in _ops_in(graph) if op.type in types for frame in reversed(list(op.traceback)))
    users = (
        frame for frame in frames if not is_library(frame.filename) and "graphlint" not in frame.filename
    )
    return next((Location(frame.filename, frame.lineno) for frame in users), None)
