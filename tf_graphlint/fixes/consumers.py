"""Code that is not at fault, but gets a tensor in place of a host value once a fix is applied."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.arguments import Operand
from tf_graphlint.analysis.facts import (
    Attribute,
    Call,
    Condition,
    Escape,
    Fact,
    Iteration,
    Operation,
    Subscript,
)
from tf_graphlint.analysis.python.operators import COMPARISONS, common_dtype
from tf_graphlint.analysis.structures import definite, dtype_of, leaves, python_type, standin_of
from tf_graphlint.analysis.values import Open, OpenDim, Tensor
from tf_graphlint.fixes.code import Code, Rewrite, code, dtype_code
from tf_graphlint.fixes.mend import Mend
from tf_graphlint.knowledge import dtypes, tf_ops

_UNCHANGED = Mend()
_NUMBERS = ("int", "float", "bool")
_TAKE_TENSORS = (
    "tf.shape",
    "tf.split",
    "tf.unstack",
    "tf.cond",
    "tf.print",
    "layer.__call__",
    "model.__call__",
)
_ONLY_HOLD = (
    "keras.Model",
    "model.__init__",
    "list.append",
    "builtins.abs",
    "tensor.assign",
    "tensor.assign_add",
    "tensor.assign_sub",
)


def adapt(use: Fact) -> Mend | None:
    """What a consumer needs so that it computes the same from a tensor. None if that cannot be had."""
    match use:
        case Operation():
            return _operation(use)
        case Call():
            return _call(use)
        case Condition():
            return _UNCHANGED if use.context.converted else None
        case Iteration():
            return _UNCHANGED if use.context.converted and use.construct == "for" else None
        case Escape():
            return _UNCHANGED if use.construct == "returned" else None
        case Attribute():
            return _attribute(use)
        case Subscript():
            return _subscript(use)
    return None


def _cast(operand: Operand, dtype: Code) -> Rewrite | None:
    is_written = operand.site is not None and not isinstance(
        getattr(operand.site.node, "ctx", None), ast.Store
    )
    return (
        Rewrite(operand.site, code("{tf}.cast({0}, {1})", operand.site, dtype))
        if operand.site and is_written
        else None
    )


def _casts(operands: list[Operand], dtype: Code) -> Mend | None:
    rewrites = [_cast(operand, dtype) for operand in operands]
    return Mend(tuple(filter(None, rewrites))) if all(rewrites) else None


def _fixed_dtype(operand: Operand) -> str | None:
    return "int32" if isinstance(definite(operand.value), OpenDim) else dtype_of(operand.value)


def _to_dtype_of(standins: list[Operand], real: Operand) -> Mend | None:
    """A host value adopts the dtype of the tensor that it meets, and a tensor does not."""
    dtype = dtype_of(real.value)
    if dtype:
        return _casts([operand for operand in standins if _fixed_dtype(operand) != dtype], dtype_code(dtype))
    if real.site and syntax.dotted(real.site.node):
        return _casts(standins, code("{0}.dtype", real.site))
    if all(_fixed_dtype(operand) == "float32" for operand in standins):
        return Mend(caveats=(f"{real.quoted} is taken to be float32",))
    cast = _casts(standins, dtype_code("float32"))
    return cast and Mend(cast.rewrites, caveats=(f"{real.quoted} is taken to be float32",))


def _is_real(operand: Operand) -> bool:
    return isinstance(definite(operand.value), Tensor) and not standin_of(operand.value)


def _operation(operation: Operation) -> Mend | None:
    standins = [operand for operand in operation.operands if standin_of(operand.value)]
    if operation.operator in (ast.In, ast.NotIn) or any(
        s.kind in ("list", "object") for o in standins if (s := standin_of(o.value))
    ):
        return None
    if operation.right is None:
        return _UNCHANGED
    if real := next(filter(_is_real, operation.operands), None):
        return _to_dtype_of(standins, real)
    if operation.operator in (ast.Eq, ast.NotEq) and any(isinstance(o.value, OpenDim) for o in standins):
        return None
    others = [definite(operand.value) for operand in operation.operands if operand not in standins]
    if any(not python_type(other) and dtype_of(other) is None for other in others):
        return None
    dtype = common_dtype(operation.operator, *(definite(operand.value) for operand in operation.operands))
    if dtype is None:
        return Mend(caveats=(f"the operands of {operation.site.quoted} are taken to be floats of one width",))
    if dtype == "string":
        return _UNCHANGED if operation.operator in (ast.Add, *COMPARISONS[:2]) else None
    return _casts([operand for operand in standins if _fixed_dtype(operand) != dtype], dtype_code(dtype))


def _call(call: Call) -> Mend | None:
    op = tf_ops.op_named(call.callee) if call.callee else None
    if call.callee in _ONLY_HOLD:
        return _UNCHANGED
    if op is None and call.callee not in _TAKE_TENSORS:
        return None
    standins = [operand for operand in call.arguments if standin_of(operand.value)]
    real = next(filter(_is_real, call.arguments.positional), None)
    if op and op.shape in ("broadcast", "matmul") and real:
        return _to_dtype_of(standins, real)
    if op and op.shape in ("stack", "concat", "where") and not _agree(call):
        return None
    # TensorFlow converts a Python number to 32 bits, and leaves a tensor as it is.
    rewrites = []
    for operand in standins if call.method not in ("cast", "print") else ():
        kind = getattr(standin_of(operand.value), "kind", "")
        if kind in _NUMBERS and _fixed_dtype(operand) != dtypes.IN_TENSORFLOW[kind]:
            rewrites.append(_cast(operand, dtype_code(dtypes.IN_TENSORFLOW[kind])))
    if call.callee == "tf.convert_to_tensor" and call.arguments.get(1, "dtype"):
        return None
    return Mend(tuple(filter(None, rewrites))) if all(rewrites) else None


def _agree(call: Call) -> bool:
    """Whether the tensors that an op joins have one dtype."""
    operands = call.arguments.positional[1:] if call.method == "where" else call.arguments.positional[:1]
    tensors = [leaf for operand in operands for leaf in leaves(operand.value) if not python_type(leaf)]
    found = {_fixed_dtype(Operand(tensor)) for tensor in tensors}
    return len(tensors) < 2 or (len(found) == 1 and None not in found)


def _attribute(attribute: Attribute) -> Mend | None:
    shape = getattr(attribute.receiver.value, "shape", None)
    if attribute.name != "shape" or getattr(standin_of(attribute.receiver.value), "kind", "") != "array":
        return None
    if isinstance(shape, tuple) and all(isinstance(dim, int | Open) for dim in shape):
        return _UNCHANGED
    return Mend(caveats=(f"{attribute.site.quoted} is taken to be known while tracing",))


def _subscript(subscript: Subscript) -> Mend | None:
    container = standin_of(subscript.container.value)
    if subscript.stored or (container and container.kind not in ("array", "list")):
        return None
    if not isinstance(definite(subscript.container.value), Tensor):
        return None
    is_scalar = (
        python_type(i.value) or getattr(definite(i.value), "shape", ()) == () for i in subscript.indices
    )
    return _UNCHANGED if all(is_scalar) else None
