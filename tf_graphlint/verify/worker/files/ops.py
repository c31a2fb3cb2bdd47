"""Show the guard TensorFlow's file ops before they run, whether eagerly or in a graph.

Op callbacks come only after an eager op has run. So this wraps the calls through which Python hands an op to
the runtime. A graph gets there as an op too, or as an attribute of one such as `MapDataset`.
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from unittest import mock

import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.client.session import BaseSession
from tensorflow.python.eager import context
from tensorflow.python.framework import op_def_registry

from .guard import Guard

# Each op that writes, with the position of the input that says where.
_PATH_INPUTS = {
    **dict.fromkeys(["WriteFile", "Save", "SaveSlices", "SaveV2"], 0),
    **dict.fromkeys(["MergeV2Checkpoints", "CreateSummaryFileWriter", "CreateSummaryDbWriter"], 1),
    **dict.fromkeys(["CacheDataset", "CacheDatasetV2", "SaveDataset", "SaveDatasetV2", "DistributedSave"], 1),
    **dict.fromkeys(["SnapshotDataset", "SnapshotDatasetV2"], 1),
    **dict.fromkeys(["DatasetToTFRecord", "ExperimentalDatasetToTFRecord"], 1),
}
_SUMMARIES = {
    "ImportEvent",
    *(f"Write{kind}Summary" for kind in ("", "Audio", "Graph", "Histogram", "Image", "RawProto", "Scalar")),
}
_PRINT = "PrintV2"
_WRITERS = {*_PATH_INPUTS, *_SUMMARIES, _PRINT}


@contextlib.contextmanager
def watched(guard: Guard) -> Iterator[None]:
    inspector = _Inspector(guard)
    fast_path, run_session = pywrap_tfe.TFE_Py_FastPathExecute, BaseSession._do_run

    def execute_fast(*args: Any) -> Any:
        if _may_write(op := args[1]):
            attributes = args[3 + len(op_def_registry.get(op).input_arg) :]
            inspector.eager_op(op, args[3:], attributes)
        return fast_path(*args)

    def checked(execute: Any) -> Any:
        def execute_checked(handle: Any, device: str, op: Any, inputs: Any, attrs: Any, *rest: Any) -> Any:
            inspector.eager_op(tf.compat.as_str(op), inputs, attrs or ())
            return execute(handle, device, op, inputs, attrs, *rest)

        return execute_checked

    def run_checked(session: Any, handle: Any, targets: Any, fetches: Any, *rest: Any) -> Any:
        inspector.session_run(session.graph, (*targets, *(tensor.op for tensor in fetches)))
        return run_session(session, handle, targets, fetches, *rest)

    replacements = {
        "TFE_Py_FastPathExecute": execute_fast,
        "TFE_Py_Execute": checked(pywrap_tfe.TFE_Py_Execute),
        "TFE_Py_ExecuteCancelable": checked(pywrap_tfe.TFE_Py_ExecuteCancelable),
    }
    with (
        mock.patch.multiple(pywrap_tfe, **replacements),
        mock.patch.object(BaseSession, "_do_run", run_checked),
    ):
        yield


@functools.cache
def _may_write(op: str) -> bool:
    definition = op_def_registry.get(op)
    return op in _WRITERS or (definition is not None and bool(_function_attributes(op)))


@functools.cache
def _function_attributes(op: str) -> list[str]:
    return [attribute.name for attribute in op_def_registry.get(op).attr if "func" in attribute.type]


@functools.lru_cache(maxsize=4096)
def _is_function(op: str) -> bool:
    return op_def_registry.get(op) is None


class _Inspector:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._harmless: set[str | tuple[Any, ...]] = set()
        """The functions and the runs of a session that were inspected, and passed."""
        self._has_own_summary_writer = False

    def eager_op(self, op: str, inputs: Sequence[Any], attributes: Sequence[Any]) -> None:
        """`attributes` holds names and values by turns."""
        if _is_function(op):
            self._function(op, {})
        elif _may_write(op):
            values = dict(zip(attributes[::2], attributes[1::2]))
            path = _text(inputs[_PATH_INPUTS[op]]) if op in _PATH_INPUTS else values.get("output_stream")
            self._op(op, path)
            for function in tf.nest.flatten([values.get(name) for name in _function_attributes(op)]):
                self._function(tf.compat.as_str(getattr(function, "name", function or "")), {})

    def session_run(self, graph: Any, wanted: tuple[Any, ...]) -> None:
        """Only what the wanted ops need counts: a `Saver` that restores holds ops that save too."""
        if wanted not in self._harmless:
            needed = tf.compat.v1.graph_util.extract_sub_graph(
                graph.as_graph_def(), [op.name for op in wanted]
            )
            self._nodes(needed.node, {each.signature.name: each for each in needed.library.function})
            self._harmless.add(wanted)

    def _function(self, name: str, library: dict[str, Any]) -> None:
        if name in library:
            self._nodes(library[name].node_def, library)
        elif name not in self._harmless and context.context().has_function(name):
            self._nodes(context.context().get_function_def(name).node_def, library)
            self._harmless.add(name)

    def _nodes(self, nodes: Iterable[Any], library: dict[str, Any]) -> None:
        for node in nodes:
            if _is_function(node.op):
                self._function(node.op, library)
            elif _may_write(node.op):
                if node.op in _PATH_INPUTS:
                    self._op(node.op, _constant(node.input[_PATH_INPUTS[node.op]], nodes))
                else:
                    self._op(node.op, node.attr["output_stream"].s if node.op == _PRINT else None)
                for value in (node.attr[name] for name in _function_attributes(node.op)):
                    for function in (value.func, *value.list.func):
                        self._function(function.name, library)

    def _op(self, op: str, path: str | bytes | None) -> None:
        if op == _PRINT:
            if path and os.fsdecode(path).startswith("file://"):
                self._guard.check("tf.print", path)
        elif op in _SUMMARIES:
            if not self._has_own_summary_writer:
                self._guard.refuse(op, "would add to the log of a summary writer")
        elif op in _PATH_INPUTS:
            if path is None:
                self._guard.refuse(op, "would change a file whose name the graph computes")
            self._guard.check(op, path)
            self._has_own_summary_writer |= op.startswith("CreateSummary")


def _text(value: Any) -> bytes | None:
    return _only_string(tf.convert_to_tensor(value, tf.string).numpy())


def _constant(source: str, nodes: Iterable[Any]) -> bytes | None:
    node = next((node for node in nodes if node.name == source.partition(":")[0]), None)
    if node is None or node.op != "Const":
        return None
    return _only_string(tf.make_ndarray(node.attr["value"].tensor))


def _only_string(value: Any) -> bytes | None:
    if isinstance(value, bytes):
        return value
    return bytes(value.item()) if value.size == 1 else None
