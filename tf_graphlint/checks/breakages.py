"""Plain mistakes, which a fix can bring into code that had none.

No rule reports them. In code that has been run, such a mistake is more likely one of the analysis. They
count only where a fix makes them appear.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from tf_graphlint.analysis.facts import Call, Fact, Operation
from tf_graphlint.analysis.shapes.algebra import declared_shape
from tf_graphlint.analysis.values.context import MUTED
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import (
    definite,
    leaves,
    pending_of,
    python_type,
    shape_of,
    was_pending,
)
from tf_graphlint.knowledge import dtypes, numerics, tf_ops


class Breakage(NamedTuple):
    text: str
    fact: Fact


def breakages_in(facts: Iterable[Fact]) -> list[Breakage]:
    found = (
        (
            _mistake_in(fact) if isinstance(fact, Operation) else _false_shape(fact) or _joined_dtypes(fact),
            fact,
        )
        for fact in facts
        if isinstance(fact, Operation | Call)
    )
    return [Breakage(text, fact) for text, fact in found if text and _is_meant_to_run(fact)]


def _is_meant_to_run(fact: Fact) -> bool:
    """What gets a pending tensor is not yet the code that will run."""
    values = (leaf for operand in fact.operands for leaf in leaves(operand.value))
    return MUTED not in fact.context.caught and not any(
        pending_of(value) or was_pending(value) or (isinstance(value, Tensor) and value.from_len)
        for value in values
    )


def _mistake_in(operation: Operation) -> str | None:
    if operation.right is None:
        return None
    left, right = definite(operation.left.value), definite(operation.right.value)
    tensor, other = (left, right) if isinstance(left, Tensor) else (right, left)
    if not isinstance(tensor, Tensor) or tensor.kind != "dense":
        return None
    if operation.operator is ast.Mult and isinstance(other, Sequence) and _is_count(tensor):
        # A list of sizes is scaled on purpose, and a list of one item is there to be repeated.
        is_repeated = other.items is not None and len(other.items) == 1
        return f"a tensor cannot repeat the {other.kind} in {operation.site.quoted}" if is_repeated else None
    if operation.platform.numpy_behaviour:
        return None
    # An eager tensor that refuses an operator leaves it to an array beside it.
    if tensor.dtype == "bool" and operation.operator in numerics.ARITHMETIC and tensor.symbolic:
        return f"{operation.site.quoted} computes with booleans"
    if tensor.dtype in dtypes.INTEGERS and python_type(other) == "float":
        return f"{operation.site.quoted} combines {tensor.dtype} with a `float`"
    if isinstance(other, Tensor) and other.kind == "dense":
        is_clash = tensor.dtype and other.dtype and tensor.dtype != other.dtype
        return f"{operation.site.quoted} combines {tensor.dtype} with {other.dtype}" if is_clash else None
    return None


def _false_shape(call: Call) -> str | None:
    """Nothing checks what is declared of a bridge's result, but the result of ops has a shape of its own."""
    if call.callee != "tensor.set_shape" or call.receiver is None:
        return None
    have, declared = shape_of(call.receiver.value), declared_shape(call.arguments.get(0, "shape"), call.site)
    if not (isinstance(have, tuple) and isinstance(declared, tuple)):
        return None
    sizes = zip(have, declared, strict=False)
    if len(have) == len(declared) and all(a == b for a, b in sizes if type(a) is type(b) is int):
        return None
    shape = [size if isinstance(size, int) else None for size in have]
    return f"{call.site.quoted} is not true of a tensor of shape `{shape}`"


def _joined_dtypes(call: Call) -> str | None:
    """An op converts an array to the dtype of the tensors beside it, and a tensor to none."""
    op = tf_ops.op_named(call.callee) if call.callee.startswith("tf.") else None
    if op is None or op.shape not in ("concat", "stack"):
        return None
    found = {leaf.dtype for leaf in leaves(call.arguments.first) if isinstance(leaf, Tensor) and leaf.dtype}
    return f"{call.site.quoted} combines {' with '.join(sorted(found))}" if len(found) > 1 else None


def _is_count(tensor: Tensor) -> bool:
    return tensor.shape == () and tensor.dtype in dtypes.INTEGERS
