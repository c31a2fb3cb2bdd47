"""What traced code gets from code that is not followed. Given a tensor, most of it gives tensors."""

from __future__ import annotations

import ast
import re

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.core.dispatch import ATTRIBUTES
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.shapes.algebra import assumed_batch
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN, Origin, Tensor, Unknown, Value
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import leaves, symbolic
from tf_graphlint.knowledge.premises import Basis

# Such a function tells what is static about a tensor, or keeps it in a container.
_GIVES_PYTHON = re.compile(
    r"shape|size|len|dim|rank|num|count|type|name|spec|static|numpy|(?:^|_)(?:is|has|get|pop|format|index)(?:_|$)"
)
# Variables, specs and vectors of sizes have a shape too, which no batch changes.
_STATIC = re.compile(r"var|weight|kernel|param|spec|grad|space|shape|^[wv]$", re.IGNORECASE)
_UNSEEN = "code that was not followed"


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
    if not (_is_local(frame, owner) or isinstance(owner, ast.Call)):
        return UNKNOWN
    return Tensor(doubt=Basis.UNSEEN_RESULT, origin=Origin(_UNSEEN, call.site.at(owner)))


@ATTRIBUTES.on(Unknown)
def _shape_of_unknown(frame: Frame, value: Value, name: str, site: Site) -> Value:
    """Under `assume-dynamic`, no caller shows its dimensions either."""
    if not (name == "shape" and frame.unit.platform.assumes_dynamic and frame.context.traced):
        return UNKNOWN
    owner = syntax.owner_of(site.node)
    if not (owner and frame.function and _may_be_open(frame, site.at(owner))):
        return UNKNOWN
    shape = parameter_guesses.open_shape(frame.function.site, everywhere=False)
    return frame.attribute(Tensor(shape=shape, origin=Origin(_UNSEEN, site.at(owner))), name, site)


def origin_of_operand(call: Invocation) -> Origin | None:
    """Likewise for the unknown value that an op is applied to, which counts as one of the parameters."""
    operand, function = next(iter(call.arguments), None), call.frame.function
    if not (operand and operand.site and function and _may_be_open(call.frame, operand.site)):
        return None
    return Origin(f"a value that `{function.name}` uses as a tensor", function.site)


def _may_be_open(frame: Frame, value: Site) -> bool:
    # The parameter of a lambda has too short a name to tell a spec from a tensor.
    is_lambda = frame.function is not None and isinstance(frame.function.node, ast.Lambda)
    return not is_lambda and _is_local(frame, value.node) and not _STATIC.search(value.text)


def _is_local(frame: Frame, node: ast.AST) -> bool:
    """Whether it comes from an argument or from a result, and not from what an object keeps."""
    held = frame.scope.names.get(syntax.base_name(node) or "")
    return held is not None and not isinstance(held, Instance)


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
