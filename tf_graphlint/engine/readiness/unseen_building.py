"""Where code that builds a functional model may hand a Keras tensor to something that cannot take one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import NotFollowed
from tf_graphlint.analysis.values.immutable import UNKNOWN, External
from tf_graphlint.engine.readiness.flow import Flow, arguments_of
from tf_graphlint.engine.readiness.unseen_calls import Gap
from tf_graphlint.knowledge import keras_api, traceable

_TAKE_KERAS_TENSORS = ("keras.layers.", "keras.ops.", "keras.activations.", "keras.utils.", "tf.nest.")
_GONE = keras_api.MISSING_METHODS["keras"] | {"as_list"}


def unseen_building(run: AskedRun, flow: Flow, *, moves_keras: bool) -> Iterator[Gap]:
    for fact in run.facts:
        if type(fact) is NotFollowed and not fact.context.traced:
            yield fact.site.callee, f"{fact.site.callee.quoted} was not followed: {fact.obstacle.value}"
    for node, seen in run.evaluated.items():
        if seen.context.traced or not isinstance(node, ast.Call):
            continue
        callee, given = seen.site.callee, arguments_of(node)
        if moves_keras and isinstance(node.func, ast.Attribute) and node.func.attr in _GONE:
            yield callee, f"{callee.quoted} may be asked of a Keras tensor or its shape, which lack it"
        elif any(map(flow.may_hold_tensor, given)):
            callees = flow.values(node.func)
            names = [each.name for each in callees if isinstance(each, External)]
            # Where the Keras stays, the checks know whether it takes an op for a layer.
            names = [name for name in names if moves_keras or not traceable.is_graph_code(name)]
            if not all(map(_takes_keras_tensors, names)):
                yield callee, f"{callee.quoted} may get a Keras tensor"
            elif UNKNOWN in callees or not (
                callees or flow.entered_at[node] or _is_of_known_object(node, flow)
            ):
                yield callee, f"it is not known what {callee.quoted} runs"


def _is_of_known_object(call: ast.Call, flow: Flow) -> bool:
    return isinstance(call.func, ast.Attribute) and UNKNOWN not in flow.values(call.func.value)


def _takes_keras_tensors(name: str) -> bool:
    is_python = name in traceable.INSPECTING | traceable.ITERATING or name == "builtins.print"
    return is_python or name.startswith(_TAKE_KERAS_TENSORS) or keras_api.role_of(name) is not None
