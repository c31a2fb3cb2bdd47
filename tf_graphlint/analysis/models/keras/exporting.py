"""What Keras traces when a model is exported, or saved in TensorFlow's format."""

from __future__ import annotations

import ast
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensors
from tf_graphlint.analysis.facts import ExportedResult, Occurrence
from tf_graphlint.analysis.models.keras.layers import own_method
from tf_graphlint.analysis.models.tensorflow import saved_objects, tracing
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import (
    NONE,
    Array,
    Const,
    DynamicDim,
    External,
    Origin,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Instance, function_in
from tf_graphlint.analysis.values.queries import first_leaf, map_leaves, with_open_batch

METHODS = ("export", "save", "trace_for_saving")
_NESTS = (ast.Tuple, ast.List, ast.Dict)
_OTHER_FORMATS = (".h5", ".hdf5", ".keras")


@FUNCTIONS.on("keras.models.save_model", "keras.saving.save_model")
def _save_model(call: Invocation) -> Value:
    if isinstance(model := call.arguments.first, Instance) and model.role == "model":
        model_method(call.passing(call.arguments.without_first()), model, "save")
    return NONE


def model_method(call: Invocation, model: Instance, name: str) -> None:
    call.unit.keras.traces, start = True, len(call.unit.log.facts)
    signatures = call.arguments.get(4, "signatures") or NONE
    if name == "save" and model.keras == 2 and signatures != NONE:
        call.call(External("tf.saved_model.save"), Arguments.of(model, call.arguments.first, signatures))
        return
    inputs = model.keras_state.input or model.keras_state.first_input
    if call.context.traced or not (inputs and isinstance(first_leaf(inputs), (Tensor, Array))):
        return
    if name == "save" and not _saves_graphs(call, model):
        return
    tensors = as_tensors(inputs, Origin("an input of the exported model", call.site))
    # Keras 3 saves a model with the shapes of its first call, and exports it with an open batch.
    if name == "export" or model.keras == 2:
        tensors = map_leaves(tensors, partial(with_open_batch, DynamicDim(call.site)))
    saves_layers = model.keras == 2 and name != "export"
    context = tracing.begin(call, "keras", "exporting traces the model")
    context = context.but(exported=True, saves_layers=saves_layers)
    result = tracing.run(call, model, Arguments.of(tensors), context)
    note_result(call, model, result, context)
    if name == "export":
        saved_objects.note_unarchived(call.unit, model, [model], call.unit.log.facts[start:])
    elif name == "save":
        saved_objects.note_untracked(call.unit, [model], start)


def note_result(call: Invocation, model: Instance, result: Value, context: Context) -> None:
    if function := function_in(own_method(model, "call")):
        returns = [node for node in syntax.own_nodes(function.node) if isinstance(node, ast.Return)]
        # What is wrong with a result lies in a list or a dictionary, so such a `return` is the likeliest.
        last = max(returns, key=lambda node: (isinstance(node.value, _NESTS), node.lineno), default=None)
        at = Occurrence(function.site.at(last or function.node), context, None)
        call.frame.record(ExportedResult(at, result, is_flattened=context.saves_layers))


def _saves_graphs(call: Invocation, model: Instance) -> bool:
    """Keras 2 does, unless the path or the format says otherwise."""
    path, given = call.arguments.get(0, "filepath"), call.arguments.get(3, "save_format")
    if model.keras != 2 or call.arguments.constant(None, "save_traces", True) is not True:
        return False
    if given not in (None, NONE):
        return given == Const("tf")
    return isinstance(path, Const) and not str(path.value).endswith(_OTHER_FORMATS)
