"""Runs the callbacks of the entry points in `knowledge.entry_points`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensors, computed, row_of
from tf_graphlint.analysis.models.tensorflow import gradients, tracing
from tf_graphlint.analysis.python import branches
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, External, Method, Origin, Tensor, Value
from tf_graphlint.analysis.values.objects import Instance, function_in
from tf_graphlint.analysis.values.queries import definite, items_of, leaves, map_leaves, symbolic
from tf_graphlint.knowledge import entry_points
from tf_graphlint.knowledge.entry_points import (
    ENTRY_POINTS,
    Argument,
    EntryPoint,
    Graph,
    Parameter,
    Passed,
    Result,
)


@FUNCTIONS.on(*(name for name in ENTRY_POINTS if "()" not in name))
def _function(call: Invocation) -> Value:
    return enter(call, ENTRY_POINTS[call.name])


@FUNCTIONS.on(*entry_points.HOLDERS)
def _holder(call: Invocation) -> Value:
    return Instance(External(call.name), call.site, "holder", made_with=call.arguments)


def _applies_gradients(holder: Instance, name: str) -> bool:
    return name == "apply_gradients" and holder.library_class in entry_points.OPTIMIZERS_OF_TENSORFLOW_1


@ATTRIBUTES.on("holder")
def _holder_attribute(frame: Frame, holder: Instance, name: str, site: Site) -> Value:
    is_known = f"{holder.library_class}().{name}" in ENTRY_POINTS or _applies_gradients(holder, name)
    return Method(holder, name) if is_known else UNKNOWN


@METHODS.on("holder")
def _holder_method(call: Invocation, holder: Instance, name: str) -> Value:
    if _applies_gradients(holder, name):
        gradients.constrain(call)
        return UNKNOWN
    return enter(call, ENTRY_POINTS[f"{holder.library_class}().{name}"], holder.made_with)


def enter(call: Invocation, row: EntryPoint, made_with: Arguments | None = None) -> Value:
    """`made_with` are the arguments of the constructor, where the call is of a method."""
    callbacks = [
        call.frame.attribute(leaf, row.method, call.site) if row.method else leaf
        for argument in row.callbacks
        for leaf in leaves(_value_of(argument, made_with if argument.of_constructor else call.arguments))
        if function_in(leaf) or isinstance(leaf, Instance)
    ]
    if callbacks:
        branches.any_of(call.frame, [partial(_run, call, row, callback) for callback in callbacks])
    else:
        call.run(UNKNOWN)
    return computed(call.at, [], None, None, "nest") if row.result is Result.TENSORS else UNKNOWN


def _value_of(argument: Argument | None, arguments: Arguments | None) -> Value:
    found = arguments.get(argument.position, argument.keyword) if argument and arguments else None
    return definite(found or NONE)


def _run(call: Invocation, row: EntryPoint, callback: Value) -> bool:
    context = _context_of(call, row, callback)
    given = [value for parameter in row.parameters for value in _passed(call, parameter, context)]
    arguments = Arguments(list(map(Operand, given)), more_keywords=row.hands_on)
    if context.traced and not call.context.traced:
        tracing.run(call, callback, arguments, context)
    else:
        call.call(callback, arguments, context)
    return True


def _context_of(call: Invocation, row: EntryPoint, callback: Value) -> Context:
    caller, name, context = call.site.callee.quoted, tracing.name_of(callback), call.context
    if row.graph is Graph.OWN:
        context = tracing.begin(call, "function", f"{caller} traces {name}")
    elif function_in(callback):
        context = context.onward(f"{caller} calls {name}", call.site.callee)
    if not context.traced:
        return context
    context = context.but(differentiated=context.differentiated or row.differentiated)
    if row.converted is None:
        return context.but(converted=None)
    if row.converted:
        return context.with_autograph()
    return context.without_autograph(f"{caller} calls it, and AutoGraph does not follow")


def _passed(call: Invocation, parameter: Parameter, context: Context) -> Iterator[Value]:
    passed, source = parameter.passed, _value_of(parameter.source, call.arguments)
    origin = Origin(f"what {call.site.callee.quoted} passes to its function", call.site)
    # The values of a sparse or ragged tensor are handed on as they are, and so may be eager.
    is_eager = passed is Passed.TENSOR and parameter.source and not symbolic(source, context)
    if passed is Passed.OBJECT or is_eager or not context.traced:
        yield UNKNOWN
    elif passed in (Passed.TENSOR, Passed.NEST):
        yield Tensor(kind="dense" if passed is Passed.TENSOR else "assumed_nest", origin=origin)
    else:
        parts = ([] if source == NONE else items_of(source)) if passed is Passed.PARTS else None
        for part in [source] if parts is None else parts:
            tensors = as_tensors(part, origin)
            yield map_leaves(tensors, _slice) if passed is Passed.SLICE else tensors


def _slice(leaf: Value) -> Value:
    return row_of(leaf) if isinstance(leaf, Tensor) else leaf
