"""Calling losses, metrics, optimizers, and the schedules, regularizers and constraints beside them."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import computed
from tf_graphlint.analysis.facts import Creation, MergeCall
from tf_graphlint.analysis.models.keras import construction, layer_methods
from tf_graphlint.analysis.models.keras.layers import own_method
from tf_graphlint.analysis.models.tensorflow import entry_points, gradients, graph_cache
from tf_graphlint.analysis.models.tensorflow.tracing import as_keras_calls
from tf_graphlint.analysis.python import classes, mutation
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import Mirroring
from tf_graphlint.analysis.values.immutable import UNKNOWN, Value
from tf_graphlint.analysis.values.objects import Class, Instance, function_in
from tf_graphlint.knowledge import keras_api
from tf_graphlint.knowledge.entry_points import MINIMIZE


@METHODS.on("loss", "metric")
def _objective_method(call: Invocation, objective: Instance, name: str) -> Value:
    if name == "__init__":
        objective.made_with = call.arguments
    if name == "update_state" or (name == "__call__" and not own_method(objective, "update_state")):
        _run_wrapped_function(call, objective)
    if name == "__call__":
        context = as_keras_calls(call.context, objective.keras)
        if not objective.library_class:
            context = context.onward(f"Keras calls this {objective.role}", call.site.callee)
        arguments = (
            Arguments(call.arguments.positional[:2], more=call.arguments.more)
            if objective.role == "loss"
            else call.arguments
        )
        if method := own_method(objective, "call" if objective.role == "loss" else "update_state"):
            call.call(method, arguments, context, assume=True)
        if method := own_method(objective, "result"):
            call.call(method, Arguments(), context)
    if name in ("__call__", "result"):
        return computed(
            call.at,
            [],
            None,
            None,
            "dense" if objective.role == "loss" or objective.library_class else "nest",
        )
    return layer_methods.layer_method(call, objective, name) if name.startswith("add_") else UNKNOWN


def _run_wrapped_function(call: Invocation, metric: Instance) -> None:
    base = classes.keras_base(metric.type) if isinstance(metric.type, Class) else metric.type
    options = metric.made_with
    if not (options and base and base.name == "keras.metrics.MeanMetricWrapper"):
        return
    if function_in(function := options.get(0, "fn")):
        context = as_keras_calls(call.context, metric.keras)
        context = context.onward("the metric calls its function", metric.site.callee)
        # Both are cast to the metric's dtype.
        given = [computed(call.at, [operand.value], None, None) for operand in call.arguments.positional[:2]]
        arguments = Arguments.of(*given)
        arguments.keywords = {k: v for k, v in options.keywords.items() if k not in ("fn", "name", "dtype")}
        arguments.more_keywords = options.more_keywords
        call.call(function, arguments, context)


def _note_merge_call(call: Invocation) -> None:
    """Under XLA, replicas on GPUs need no such call."""
    frame, context = call.frame, call.context
    loop = frame.tensor_loop.site if frame.tensor_loop else None
    around = frame.tensor_branch[0].site if frame.tensor_branch else loop
    is_nested = context.mirroring is Mirroring.SUBGRAPH or (around and context.mirroring is Mirroring.REPLICA)
    if is_nested and context.traced and not context.may_be_compiled:
        frame.record(MergeCall(call.at, around))


@METHODS.on("optimizer")
def _optimizer_method(call: Invocation, optimizer: Instance, name: str) -> Value:
    if name == "__init__":
        optimizer.made_with = call.arguments
    if name in ("build", "apply_gradients", "apply", "minimize"):
        graph_cache.note_optimizer_use(call, optimizer)
    if name not in ("apply_gradients", "apply", "minimize"):
        return UNKNOWN
    if name == "minimize" and function_in(call.arguments.get(0, "loss")):
        entry_points.enter(call, MINIMIZE)
    gradients.constrain(call)
    _note_merge_call(call)
    trace = call.context.trace
    if (
        trace
        and optimizer.created_at > trace.run_start
        and not mutation.outlives_trace(call.frame, optimizer)
    ):
        call.frame.record_if_every_call(
            Creation(call.at._replace(site=optimizer.site), "an optimizer's variables")
        )
    rate = optimizer.made_with and optimizer.made_with.get(0, "learning_rate")
    if isinstance(rate, Instance) and (schedule := own_method(rate, "__call__")):
        context = as_keras_calls(call.context, optimizer.keras, converted_in_keras2=False)
        context = context.onward("the optimizer calls its schedule", call.site.callee)
        call.call(schedule, Arguments.of(construction.variable(call.site, "int64", scalar=True)), context)
    for name in keras_api.UPDATES if trace else ():
        if not (update := own_method(optimizer, name)):
            continue
        context = as_keras_calls(call.context, optimizer.keras, converted_in_keras2=False)
        context = context.but(differentiated=False).onward(f"the optimizer calls `{name}`", call.site.callee)
        # The gradient of an embedding is no dense tensor, and the rate may be a variable.
        gradient = computed(call.at, [], None, None, "assumed_nest")
        given = Arguments.of(gradient, construction.variable(call.site))
        given.more_keywords = True
        call.call(update, given, context)
    return UNKNOWN


@METHODS.on("schedule", "regularizer", "constraint")
def _library_callable(call: Invocation, instance: Instance, name: str) -> Value:
    return computed(call.at, [], None, None) if name == "__call__" and instance.library_class else UNKNOWN
