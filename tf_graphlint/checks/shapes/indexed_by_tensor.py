"""TFG202: a Python container, an array or a shape is indexed by a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Subscript
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Array, Shape, StaticOrDynamicShape, Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import definite
from tf_graphlint.checks.operands import described, serves_as_int
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare(
    "TFG202", "indexed-by-tensor", "A Python container, an array or a shape is indexed by a symbolic tensor"
)

_KINDS = {Array: "a NumPy array", Shape: "a static shape", StaticOrDynamicShape: "a static shape"}
_ADVICE = "turn it into a tensor first, with `tf.convert_to_tensor`"


@checks(RULE, Subscript)
def check(subscript: Subscript) -> Problem | None:
    container = definite(subscript.container.value)
    kind = f"a Python {container.kind}" if isinstance(container, Sequence) else _KINDS.get(type(container))
    if kind is None:
        return None
    indices = [index for index in subscript.indices if _is_at_fault(subscript, container, index)]
    index = subscript.first_tensor(indices)
    if index is None:
        return None
    is_slice = any(index.site == bound.site for bound in subscript.bounds)
    if isinstance(container, StaticOrDynamicShape):
        kind = f"{_KINDS.get(type(container.host), 'a Python list')} whenever the shape is fully known"
    verb = "sliced" if is_slice else "indexed"
    return Problem(
        f"{subscript.container.quoted} is {kind}, and cannot be {verb} by {described(index)}",
        "use `tf.shape` in its place" if isinstance(container, Shape) else _ADVICE,
        "NotImplementedError" if isinstance(container, Array) and not is_slice else "TypeError",
        culprit=index,
    )


def _is_at_fault(subscript: Subscript, container: Value, index: Operand) -> bool:
    tensor = subscript.tensor(index)
    if tensor is None or (tensor.kind == "assumed_nest" and not tensor.pending):
        return False
    if isinstance(container, StaticOrDynamicShape) and isinstance(index.value, StaticOrDynamicShape):
        return container.subject != index.value.subject
    return not serves_as_int(subscript, tensor)
