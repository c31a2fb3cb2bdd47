"""What traced code gets from code that is not followed. Given a tensor, most of it gives tensors."""

from __future__ import annotations

import ast
import re

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.shapes.algebra import assumed_batch
from tf_graphlint.analysis.values.immutable import UNKNOWN, Origin, Tensor, Value
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import leaves, symbolic
from tf_graphlint.knowledge.premises import Basis

# Such a function tells what is static about a tensor, or keeps it in a container.
_GIVES_PYTHON = re.compile(
    r"shape|size|len|dim|rank|num|count|type|name|spec|static|numpy|(?:^|_)(?:is|has|get|pop|format|index)(?:_|$)"
)


def of_call(call: Invocation, *, is_known: bool) -> Value:
    """`is_known` says that the callee is a function of the project, which may be any helper."""
    found = (symbolic(leaf, call.context) for leaf in leaves(call.arguments.first))
    tensor = next((each for each in found if each and not each.pending), None)
    if tensor is None or not call.direct:
        return UNKNOWN
    result = Tensor(shape=batch_of(assumed_batch(tensor.shape)), kind="assumed_nest", origin=tensor.origin)
    if _is_sublayer(call):
        return result
    callee = call.site.callee
    if is_known or tensor.shape == () or _GIVES_PYTHON.search(callee.text.rpartition(".")[2]):
        return UNKNOWN
    origin = Origin(f"{callee.quoted}, which is given a symbolic tensor and was not followed", call.site)
    return result.but(doubt=Basis.UNSEEN_RESULT, origin=origin)


def fetched(call: Invocation) -> Value:
    """The unknown owner of a `.numpy()`. It is a tensor, and only an older one can be a constant."""
    owner, frame = syntax.owner_of(call.site.callee.node), call.frame
    if not (call.context.traced and call.direct and owner and frame.function):
        return UNKNOWN
    name = syntax.base_name(owner)
    is_local = name in frame.scope.names and not isinstance(frame.scope.names[name], Instance)
    if not (is_local or isinstance(owner, ast.Call)):
        return UNKNOWN
    origin = Origin("code that was not followed", call.site.at(owner))
    return Tensor(doubt=Basis.UNSEEN_RESULT, origin=origin)


def _is_sublayer(call: Invocation) -> bool:
    """A callable that a layer holds or is handed is a layer or an activation: tensors in, tensors out."""
    function, frame = call.site.callee.node, call.frame
    if frame.function is None:
        return False
    while isinstance(function, ast.Subscript):
        function = function.value
    if isinstance(function, ast.Name) and function.id in frame.scope.names:
        owner_name = next(iter(syntax.parameter_names(frame.function.node)), None)
    else:
        owner_name = syntax.dotted(function.value) if isinstance(function, ast.Attribute) else None
    owner = frame.scope.names.get(owner_name or "")
    return isinstance(owner, Instance) and owner.role is not None
