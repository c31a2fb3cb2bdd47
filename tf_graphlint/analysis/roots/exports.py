"""Tracing a function that `ready` is asked about as an export would."""

from __future__ import annotations

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensor, as_tensors
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.models.keras import exporting, layers
from tf_graphlint.analysis.models.tensorflow import function_calls, saved_objects, saving, tracing
from tf_graphlint.analysis.roots import subjects
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import UNKNOWN, Method, Origin, Value
from tf_graphlint.analysis.values.objects import Function, Instance
from tf_graphlint.analysis.values.queries import copied, leaves, map_leaves, tensor_kind
from tf_graphlint.findings import FunctionKind
from tf_graphlint.knowledge.goals import Goal


def may_be_exported(function: Function, kind: FunctionKind) -> bool:
    """Training steps, losses and input pipelines stay behind. Any other function has to be named."""
    wrapper = subjects.wrapper_of(function)
    has_signature = bool(wrapper and wrapper.options.operand(1, "input_signature"))
    return kind in ("model", "builder") or (kind == "function" and has_signature)


def trace(
    call: Invocation, run: AskedRun, callee: Value, arguments: Arguments, context: Context, bound: int
) -> None:
    start, receiver = len(call.unit.log.facts), arguments.first if bound else UNKNOWN
    is_layer = isinstance(receiver, Instance) and receiver.role in ("layer", "model")
    if isinstance(receiver, Instance) and is_layer and receiver.keras == 2 and run.function.name == "call":
        both, parameters = context.but(saves_layers=True), syntax.parameter_names(run.function.node)
        given = arguments.mapped(copied)
        if "training" in parameters:
            given = layers.with_training(given, parameters.index("training"), both)
        tracing.run(call, callee, given, both, bound)
        function_calls.note_modified(call.passing(arguments), given, both.trace, by_keras=True)
    run.result = tracing.run(call, callee, arguments, context, bound)
    if not (isinstance(receiver, Instance) and saved_objects.is_trackable(receiver)):
        return
    instances = (each for made in call.unit.definitions.instances.values() for each in made)
    owners = [each for each in instances if any(held is receiver for held in saved_objects.tracked_by(each))]
    run.saved = saved_objects.tracked_by(receiver)
    saved_objects.note_untracked(call.unit, [receiver, *owners], start)
    saving.note_default_signatures(call, receiver, context)
    if receiver.role == "model" and run.function.name == "call" and set(owners) <= {receiver}:
        exporting.note_result(call, receiver, run.result, context)


def _trace_applied(call: Invocation, goal: Goal, run: AskedRun, start: int) -> None:
    origin = Origin("a Keras tensor, which the layer gets as a symbolic tensor", run.function.site)

    def in_graph(leaf: Value) -> Value:
        return as_tensor(leaf, origin) if tensor_kind(leaf) == "keras" else leaf

    for fact in call.unit.log.facts[start:]:
        if type(fact) is not Call or fact.method != "__call__" or fact.context.traced or not fact.receiver:
            continue
        layer, given = fact.receiver.value, (leaf for value, _ in fact.arguments for leaf in leaves(value))
        if isinstance(layer, Instance) and layers.runs_own_code(layer) and "keras" in map(tensor_kind, given):
            context = tracing.begin(call, "keras", goal.why.format("this layer"), fact.site.callee)
            tensors = fact.arguments.mapped(lambda value: map_leaves(value, in_graph))
            for saves_layers in {layer.keras == 2, False}:
                exported = context.but(exported=True, saves_layers=saves_layers)
                tracing.run(call, Method(layer, "forward"), tensors, exported)


def trace_built(call: Invocation, goal: Goal, run: AskedRun, start: int) -> None:
    """The models that a function returns, or else the layers that it applies, which some model will hold."""
    models = [each for each in leaves(run.result) if isinstance(each, Instance) and each.role == "model"]
    if not models:
        _trace_applied(call, goal, run, start)
    for model in models:
        if inputs := model.keras_state.input:
            start, site = len(call.unit.log.facts), run.function.site
            context = tracing.begin(call, "keras", goal.why.format(f"the model of `{run.name}`"), site)
            tensors = Arguments.of(as_tensors(inputs, Origin("an input of the exported model", site)))
            for saves_layers in {model.keras == 2, False}:
                tracing.run(call, model, tensors, context.but(exported=True, saves_layers=saves_layers))
            saved_objects.note_untracked(call.unit, [model], start)
            saving.note_default_signatures(call, model, context)
            run.saved += saved_objects.tracked_by(model)
        else:
            run.doubts.append((model.site.callee, "this model has no `Input`, so its layers were not traced"))
