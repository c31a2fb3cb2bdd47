"""The calls of a trace that are not known to work in a graph."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import Call, Entered, NotFollowed, Obstacle
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor
from tf_graphlint.analysis.values.objects import Instance, Mapping, Sequence, function_in
from tf_graphlint.analysis.values.queries import dtype_of, tensor_kind
from tf_graphlint.engine.readiness.flow import Flow, arguments_of, contents, is_symbolic
from tf_graphlint.knowledge import keras_api, traceable

Gap = tuple[Site, str]


def unseen_calls(run: AskedRun, flow: Flow) -> Iterator[Gap]:
    for fact in run.facts:
        if not fact.context.traced:
            continue
        if type(fact) is NotFollowed and not _is_known_by_name(fact, flow):
            callee = fact.site.callee
            if fact.obstacle is Obstacle.UNKNOWN_CALLEE:
                yield callee, f"it is not known what {callee.quoted} runs"
            else:
                yield callee, f"{callee.quoted} was not followed: {fact.obstacle.value}"
        elif type(fact) is Entered and (decorator := fact.function.hidden_by):
            yield decorator, f"it is not known what the decorator {decorator.quoted} does"
        elif type(fact) is Call and fact.callee and (why := _doubt(fact, flow)):
            yield fact.site.callee, f"{fact.quoted} {why}"


def _is_known_by_name(fact: NotFollowed, flow: Flow) -> bool:
    """The object is unknown, but only one kind of object has such a method."""
    match fact.site.node:
        case ast.Call(ast.Attribute(owner, method)) as call if fact.obstacle is Obstacle.UNKNOWN_CALLEE:
            pass
        case _:
            return False
    if flow.entered_at[call] or flow.library_calls[call]:
        return False
    roles = {each.role for each in flow.values(owner) if isinstance(each, Instance)}
    if roles:
        return all(traceable.is_graph_code(f"{role}.{method}") for role in roles)
    if method in traceable.METHODS_OF_TENSORS | traceable.METHODS_OF_KERAS:
        return True
    if method in ("items", "keys", "values"):
        return not call.args
    is_static = not any(map(flow.may_hold_tensor, (owner, *arguments_of(call))))
    return is_static and method in traceable.READING_METHODS - {"get"}


def _doubt(call: Call, flow: Flow) -> str | None:
    name, node = call.callee, call.site.node
    receiver = call.receiver.value if call.receiver else None
    if isinstance(receiver, Instance) and call.method == "__call__" and _hides_layers(receiver):
        return "holds layers that are out of sight"
    if option := next(_tensor_options(call, flow), None):
        return f"needs a Python value for `{option}`, and may get a symbolic tensor"
    if traceable.is_graph_code(name) or name in traceable.INSPECTING:
        return None
    if isinstance(receiver, (Sequence, Mapping)):
        trace = call.context.trace
        is_older = trace is not None and receiver.created_at < trace.created_at
        changes = call.method in traceable.CHANGING_METHODS
        return "would change its object only while tracing" if changes and is_older else None
    given = arguments_of(node) if call.direct and isinstance(node, ast.Call) else None
    if name in traceable.CONVERTED and call.context.converted and given is not None:
        is_vague = name != "builtins.len" and any(map(flow.is_unknown_tensor, given))
        return "may get a symbolic tensor" if is_vague else None
    if name == "builtins.abs":
        return None
    functions = {function_in(operand.value) for operand in call.operands} - {None}
    if not functions <= flow.entered_at[node]:
        return "calls a function that was not followed"
    if name in traceable.ITERATING:
        parts = (given or [])[name in ("builtins.map", "functools.reduce") :]
        is_tensor = any(flow.may_be_tensor(part) and not flow.is_structure(part) for part in parts)
        return "may get a symbolic tensor" if is_tensor else None
    if not traceable.is_pure(name) or "out" in call.arguments.keywords:
        return "is not known to do in a graph what it does eagerly"
    known = any(is_symbolic(each) for operand in call.operands for each in contents(operand.value))
    unknown = (
        any(map(flow.may_hold_tensor, given))
        if given is not None
        else UNKNOWN in [o.value for o in call.operands]
    )
    return "computes in Python, and may get a symbolic tensor" if known or unknown else None


def _tensor_options(call: Call, flow: Flow) -> Iterator[str]:
    is_library = call.callee.startswith(("tf.", "keras.")) or call.callee in ("layer.__call__", "layer.call")
    receiver = call.receiver.value if call.receiver else None
    is_own = call.method == "__call__" and isinstance(receiver, Instance) and not receiver.library_class
    for option in traceable.PYTHON_OPTIONS if is_library and not is_own else ():
        if option == "training" and call.keras == 2:
            continue
        operand = call.arguments.operand(1 if option == "training" and receiver else None, option)
        if operand and operand.site and flow.may_be_tensor(operand.site.node):
            is_flag = option in call.arguments.keywords or dtype_of(operand.value) == "bool"
            yield from [option] * is_flag


def _hides_layers(model: Instance) -> bool:
    """Where the tensors of a functional model were lost, it is not known which layers it has."""
    state = model.keras_state
    if state.graph is None:
        return model.library_class in keras_api.HOLD_UNSEEN_LAYERS
    inputs = (leaf for _, given in state.graph for leaf in contents(given.first))
    return not all(tensor_kind(leaf) == "keras" for leaf in contents(state.output or UNKNOWN)) or any(
        isinstance(leaf, Tensor) and not leaf.single for leaf in inputs
    )
