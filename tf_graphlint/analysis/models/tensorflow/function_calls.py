"""What a call of a `tf.function` shows beyond its trace: changed arguments, and graphs that run once."""

from __future__ import annotations

import ast
import os

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.facts import ModifiedArgument, Occurrence, TracedCall
from tf_graphlint.analysis.values import structures
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.context import Loop, Trace
from tf_graphlint.analysis.values.immutable import Bound, Value
from tf_graphlint.analysis.values.objects import Function, Instance, Mapping, Sequence, Wrapper, function_in
from tf_graphlint.analysis.values.queries import created_at, members_of
from tf_graphlint.source import trees

_RUN_ONCE = ("test", "__init__", "setUp", "build", "_build", "save", "export")


def note_modified(
    call: Invocation, received: Arguments, trace: Trace | None, *, by_keras: bool = False
) -> None:
    """The function got copies of the caller's containers, so the two can be compared."""
    if not (trace and trace.changed):
        return
    pairs = list(zip(call.arguments.positional, received.positional, strict=False))
    pairs += [(call.arguments.keywords[name], copy) for name, copy in received.keywords.items()]
    for given, copy in pairs:
        for held, original in _containers(copy.value, given.value):
            if held not in trace.changed or held is original:
                continue
            site, context = trace.changed[held]
            before, after = structures.structure_of(original), _structure_with_new_keys(held)
            computes = isinstance(site.node, ast.AugAssign) or (
                isinstance(site.node, ast.Assign) and isinstance(site.node.value, ast.BinOp)
            )
            if before and after and (before != after or computes):
                kind = "list" if isinstance(held, Sequence) else "dictionary"
                call.frame.record(
                    ModifiedArgument(Occurrence(site, context, None), kind, given.site or call.site, by_keras)
                )


def _structure_with_new_keys(held: Sequence | Mapping) -> str | None:
    return structures.structure_of(Mapping(held.entries) if isinstance(held, Mapping) else held)


def _containers(copy: Value, original: Value, depth: int = 2) -> list[tuple[Sequence | Mapping, Value]]:
    if isinstance(copy, Sequence) and isinstance(original, Sequence):
        inner = list(zip(copy.items or (), original.items or (), strict=False))
    elif isinstance(copy, Mapping) and isinstance(original, Mapping):
        inner = [
            (item, original.entries[key]) for key, item in copy.entries.items() if key in original.entries
        ]
    else:
        return []
    return [(copy, original), *(pair for part in inner if depth for pair in _containers(*part, depth - 1))]


def note_eager_call(call: Invocation, wrapper: Wrapper) -> None:
    loop, function = call.context.loop, function_in(wrapper)
    if function is None:
        return
    if _is_for_one_call(call, wrapper, function):
        call.frame.record(TracedCall(call.at._replace(context=call.context.but(loop=None)), wrapper, {}))
    elif loop:
        positional = syntax.parameter_names(function.node)[isinstance(wrapper.function, Bound) :]
        given = dict(zip(positional, call.arguments.positional, strict=False)) | call.arguments.keywords
        call.frame.record(TracedCall(call.at, wrapper, given, _renewed(call, wrapper, given, loop)))
    elif made := _model_of_this_call(call, wrapper):
        call.frame.record(TracedCall(call.at, wrapper, {}, made))


def _may_run_often(method: Function | None) -> bool:
    if not (method and method.is_method and isinstance(method.node, ast.FunctionDef)):
        return False
    return not (method.name.startswith(_RUN_ONCE) or "test" in os.path.basename(method.source.path))


def _model_of_this_call(call: Invocation, wrapper: Wrapper) -> Operand | None:
    """A model that the calling method makes each time, only to hand it to an older `tf.function`."""
    stack = call.unit.calls.stack
    if not (stack and call.direct and _may_run_often(call.frame.function)):
        return None
    running = stack[-1]
    if wrapper.created_at > running.started:
        return None
    # A method that loops over its calls gains by the one trace.
    if any(isinstance(node, (ast.For, ast.While)) for node in syntax.own_nodes(running.function.node)):
        return None
    receiver = next(iter(running.parameters.values()), None)
    attributes = receiver.names.values() if isinstance(receiver, Instance) else ()
    kept = [each for held in attributes for each in members_of(held)]
    for operand in [*call.arguments.positional[call.bound :], *call.arguments.keywords.values()]:
        for value in members_of(operand.value) if operand.site else ():
            is_model = isinstance(value, Instance) and value.role == "model"
            if is_model and created_at(value, 0) > running.started and value not in kept:
                return operand
    return None


def _renewed(call: Invocation, wrapper: Wrapper, given: dict[str, Operand], loop: Loop) -> Operand | None:
    """An argument that is traced by its identity, and that was another new object on the pass before."""
    for position, (name, operand) in enumerate(given.items()):
        value = operand.value
        is_model = isinstance(value, Instance) and value.role in ("layer", "model") and position >= call.bound
        if (is_model or type(value) is Function) and created_at(value, 0) > loop.created_at:
            call.unit.baked.last_baking_call = tick()
            earlier = call.unit.baked.passed.setdefault((wrapper, loop, call.site, name), value)
            if earlier is not value:
                return operand
    return None


def _is_for_one_call(call: Invocation, wrapper: Wrapper, function: Function) -> bool:
    """A method wraps a function that needs nothing but `self`, calls it once and lets go of it."""
    method = call.frame.function
    if not (method and isinstance(method.node, ast.FunctionDef) and call.direct and _may_run_often(method)):
        return False
    if not (method.site.holds(wrapper.site) and call.arguments.positional[call.bound :]):
        return False
    # One run of a graph with a loop may well be worth its trace.
    if any(isinstance(node, (ast.For, ast.While)) for node in trees.walk(function.node)):
        return False
    nodes = list(trees.walk(method.node))
    around = (
        node for node in nodes if isinstance(node, (ast.For, ast.While, ast.ListComp, ast.GeneratorExp))
    )
    if any(call.site.at(node).holds(call.site) for node in around):
        return False
    if call.site.callee.node is wrapper.site.node:
        return isinstance(wrapper.function, Bound)
    if function.node not in method.node.body or syntax.dotted(call.site.callee.node) != function.name:
        return False
    own = syntax.names_assigned(function.node).union(syntax.parameter_names(function.node))
    outer = syntax.names_assigned(method.node).union(syntax.parameter_names(method.node)[1:])
    mentions = sum(isinstance(node, ast.Name) and node.id == function.name for node in nodes)
    return mentions == 1 and (syntax.names_read(function.node) - own).isdisjoint(outer)
