"""The arguments of a function that `ready` is asked about: what a call shows, or else its own code."""

from __future__ import annotations

import ast
import re
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensor
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.roots import requirements, schedule, subjects
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import (
    FALSE,
    UNKNOWN,
    Array,
    Const,
    DynamicDim,
    Origin,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Function, Instance, Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import leaves, map_leaves, tensor_kind, with_open_batch
from tf_graphlint.knowledge.goals import Goal

_MAKES_ARRAYS = re.compile(r"\b(?:np|numpy)\.(?:array|asarray|[vh]?stack|concatenate|load\w*)\b")
_USES_DATASETS = re.compile(r"\btf\.data\b|\btfds\b")


def is_from_export(entry: Entered) -> bool:
    """Whether a layer or a function within what is exported makes this call."""
    return entry.has_caller and entry.context.exported and not entry.context.saves_layers


def for_a_trace(call: Invocation, goal: Goal, run: AskedRun, entry: Entered | None) -> Arguments:
    function = run.function
    guessed = {
        name: map_leaves(value, lambda leaf: leaf.but(shape=None) if isinstance(leaf, Tensor) else leaf)
        for name, value in requirements.assumed_arguments(call.unit, function).items()
    }
    names = _completed(call, run, entry, guessed)
    for name, value in names.items() if entry and not entry.context.traced else ():
        if dtypes := {part.dtype for part in leaves(value) if isinstance(part, Array)}:
            run.array_inputs[name] = dtypes
        elif entry and name in guessed and entry.parameters[name] is UNKNOWN and _feeds_arrays(entry):
            run.array_inputs[name] = {None}
    origin = Origin(f"an argument of `{function.name}`, which is a symbolic tensor in a graph", function.site)
    names = {name: map_leaves(value, partial(_as_traced, origin)) for name, value in names.items()}
    if goal.exported and not (entry and is_from_export(entry)):
        # A test may feed a layer with variables, where an export has tensors.
        names = {name: map_leaves(value, partial(_without_variable, origin)) for name, value in names.items()}
    if goal.open_batch and not (entry and is_from_export(entry)):
        opened = partial(with_open_batch, DynamicDim(function.site))
        names = {name: map_leaves(value, opened) for name, value in names.items()}
    if goal.exported and _is_call_of_model(function, names) and not (entry and is_from_export(entry)):
        # An export passes tensors alone, whatever options the program's own calls have.
        names |= {name: value for name, value in function.defaults.items() if type(names.get(name)) is Const}
    if goal.exported and "training" in syntax.parameter_names(function.node):
        names["training"] = FALSE
        run.unknown_inputs.discard("training")
    return _as_arguments(function, names)


def _is_call_of_model(function: Function, names: dict[str, Value]) -> bool:
    receiver = names.get(next(iter(syntax.parameter_names(function.node)), ""))
    return function.name == "call" and isinstance(receiver, Instance) and receiver.role == "model"


def _feeds_arrays(entry: Entered) -> bool:
    text = entry.site.source.text
    return entry.has_caller and bool(_MAKES_ARRAYS.search(text)) and not _USES_DATASETS.search(text)


def as_today(call: Invocation, run: AskedRun, entry: Entered | None) -> Arguments:
    """For a run outside any graph. What a function applies layers to is taken for a Keras tensor."""
    function = run.function
    origin = Origin(f"a parameter that `{function.name}` builds a model on", function.site)
    generation = call.unit.platform.keras_generation(under_tensorflow=True)
    tensor = Tensor(kind="keras", shape=batch_of(DynamicDim(function.site)), keras=generation, origin=origin)
    inputs = subjects.model_inputs(call.unit, function) if run.kind == "builder" else ()
    names = _completed(call, run, entry, dict.fromkeys(inputs, tensor))
    # One that has its Keras tensor, or makes it, takes settings besides.
    if (entry and entry.parameters and run.kind != "builder") or subjects.makes_input(call.unit, function):
        run.unknown_inputs.clear()
    return _as_arguments(function, names)


def _completed(
    call: Invocation, run: AskedRun, entry: Entered | None, guessed: dict[str, Value]
) -> dict[str, Value]:
    function, shown = run.function, entry.parameters if entry else {}
    names = guessed | {name: value for name, value in shown.items() if value is not UNKNOWN}
    first = syntax.parameter_names(function.node)[:1]
    if first and first[0] not in names and (receiver := schedule.receiver_for(call, function)):
        names[first[0]] = receiver
    # An option such as `rate=0.1` says by its default what it takes.
    defaults = syntax.parameter_defaults(function.node)
    options = {name for name, node in defaults if not (isinstance(node, ast.Constant) and node.value is None)}
    parameters = (each.arg for each in ast.walk(function.node.args) if isinstance(each, ast.arg))
    run.unknown_inputs = {
        name for name in parameters if UNKNOWN in leaves(names.get(name, UNKNOWN))
    } - options
    return names


def _without_variable(origin: Origin, leaf: Value) -> Value:
    return as_tensor(leaf, origin) if tensor_kind(leaf) == "variable" else leaf


def _as_traced(origin: Origin, leaf: Value) -> Value:
    if not (isinstance(leaf, Array) or (isinstance(leaf, Tensor) and leaf.kind != "variable")):
        return leaf
    tensor = as_tensor(leaf, origin)
    if not isinstance(tensor, Tensor):
        return tensor
    return tensor.but(pending=None, static_value=False, origin=origin)


def _as_arguments(function: Function, names: dict[str, Value]) -> Arguments:
    signature = function.node.args
    positional = [names.get(name, UNKNOWN) for name in syntax.parameter_names(function.node)]
    arguments = Arguments.of(*positional)
    arguments.keywords = {only.arg: Operand(names.get(only.arg, UNKNOWN)) for only in signature.kwonlyargs}
    if signature.vararg:
        rest = names.get(signature.vararg.arg)
        if isinstance(rest, Sequence) and rest.items is not None:
            arguments.positional += map(Operand, rest.items)
        else:
            arguments.more = UNKNOWN
    if signature.kwarg:
        spare = names.get(signature.kwarg.arg)
        entries = spare.entries if isinstance(spare, Mapping) else {}
        arguments.keywords |= {str(name): Operand(value) for name, value in entries.items()}
        arguments.more_keywords = not isinstance(spare, Mapping) or spare.rest is not None
    return arguments
