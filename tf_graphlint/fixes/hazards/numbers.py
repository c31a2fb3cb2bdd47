"""Range and exactness: Python's numbers have no width, and NumPy 1 widens what NumPy 2 does not."""

from __future__ import annotations

import ast
import struct
from collections.abc import Iterator

from tf_graphlint.analysis.facts import Call, Fact, Operation
from tf_graphlint.analysis.python.operators import COMPARISONS
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.queries import (
    dtype_named,
    dtype_of,
    leaves,
    pending_of,
    python_type,
    replaced_kind,
    shape_of,
)
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.hazards.provenance import WHOLE, Provenance, constant_of, is_whole
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.knowledge import dtypes, numerics
from tf_graphlint.knowledge.names import words

_GROWING = (ast.Add, ast.Sub, ast.Mult, ast.Pow)
_DIVIDING = (ast.FloorDiv, ast.Mod)
_IN_INT32 = words("bool int8 uint8 int16 uint16 int32")
_IN_FLOAT32 = words("bool int8 uint8 int16 uint16 float16 bfloat16 float32")
_NARROW_FLOATS = dtypes.FLOATS - {"float64"}
_CASTS = words("astype cast saturate_cast array asarray convert_to_tensor constant")


def caveats(facts: list[Fact]) -> Iterator[str]:
    provenance = Provenance()
    for fact in facts:
        if isinstance(fact, Call | Operation):
            if _is_step(fact) and (inexact := [o for o in fact.operands if provenance.of(o).is_inexact]):
                yield f"the last digit of {_named(inexact[0])} may differ, and decide {fact.site.quoted}"
            yield from (
                _of_call(fact, provenance) if isinstance(fact, Call) else _of_operation(fact, provenance)
            )
        provenance.learn(fact)


def _named(operand: Operand) -> str:
    return operand.site.quoted if operand.site else "a value"


def _is_step(fact: Call | Operation) -> bool:
    if isinstance(fact, Operation):
        return fact.operator in (*COMPARISONS, *_DIVIDING, ast.In, ast.NotIn)
    if fact.method in _CASTS:
        return any(dtype_named(operand.value) in WHOLE for operand in fact.arguments)
    return fact.method in numerics.STEPS or dtypes.BY_NAME.get(fact.callee) in WHOLE


def _of_call(call: Call, provenance: Provenance) -> Iterator[str]:
    """The caveats of a call that made a Python number, and now makes a tensor of fixed width."""
    if not (call.gives_pending and call.operands):
        return
    source, site = call.operands[0], call.site.quoted
    given, result = dtype_of(source.value), dtype_of(call.result)
    if provenance.of(source).is_small:
        return
    if given == "string" and call.callee in ("builtins.int", "builtins.float"):
        yield f"{site} reads only a number of 32 bits, and not every spelling that Python reads"
    elif call.callee in numerics.TO_INTEGER and replaced_kind(call.result) == "int":
        if given not in _IN_INT32 and not given == result == "int64":
            yield f"{site} becomes {result or 'int32'}, which a large number or NaN turns into a wrong one"
    elif call.callee == "builtins.float" and result != "float64" and given not in _IN_FLOAT32:
        yield f"{site} becomes float32, which keeps only 7 digits"
    elif call.method == "item" and given == "uint64":
        yield f"{site} becomes int64, in which a large number wraps around"


def _of_operation(operation: Operation, provenance: Provenance) -> Iterator[str]:
    left, right = operation.left, operation.right
    if right is None:
        return
    if operation.operator in (ast.In, ast.NotIn):
        for item in leaves(right.value):
            if python_type(item) == "float":
                yield from _of_comparison(operation, left, Operand(item, right.site))
        return
    if any(map(is_real, (left, right))) or not (pending_of(left.value) or pending_of(right.value)):
        return
    elements = [promotion.element_of(operand) for operand in (left, right)]
    if "string" in (element.dtype for element in elements):
        return
    is_floating = any(element.is_floating for element in elements)
    site, is_python = operation.site.quoted, "array" not in map(replaced_kind, (left.value, right.value))
    is_python &= all(element.number or element.form != "host" for element in elements)
    exponent = constant_of(right)
    may_be_negative = dtype_of(right.value) not in dtypes.UNSIGNED if exponent is None else exponent < 0
    if operation.operator is ast.Pow and not is_floating and may_be_negative:
        yield f"{site} is computed in integers, even for a negative exponent"
    if operation.operator in _DIVIDING:
        yield from _of_division(operation, right, provenance, is_python=is_python, is_floating=is_floating)
    if not is_python:
        yield from _of_array(operation, left, right, provenance)
        yield from _of_array(operation, right, left, provenance)
    elif operation.operator in COMPARISONS:
        yield from _of_comparison(operation, left, right)
    elif not provenance.result_of(operation).is_small:
        dtype = dtype_of(operation.result)
        if replaced_kind(operation.result) == "float":
            if dtype != "float64":
                yield f"{site} may be computed in float32, where Python has 64 bits"
        elif operation.operator in _GROWING:
            yield f"{site} may wrap around, as a Python `int` does not"


def _of_division(
    operation: Operation, divisor: Operand, provenance: Provenance, *, is_python: bool, is_floating: bool
) -> Iterator[str]:
    site = operation.site.quoted
    may_be_float = is_floating or not (is_whole(operation.left) or provenance.of(operation.left).is_small)
    if operation.operator is ast.FloorDiv and may_be_float:
        yield f"on floats, {site} rounds the quotient first, so that `1.0 // 0.1` is 10 and not 9"
    may_be_zero = not is_floating and promotion.element_of(divisor).form == "tensor"
    if may_be_zero and (not is_python or devices.may_be_on_gpu([operation])):
        yield f"{site} with a divisor of 0 raises on a CPU, and gives any number on a GPU or under XLA"


def _of_comparison(operation: Operation, left: Operand, right: Operand) -> Iterator[str]:
    for tensor, other in ((left, right), (right, left)):
        is_narrow = pending_of(tensor.value) and dtype_of(tensor.value) in (None, *_NARROW_FLOATS)
        if is_narrow and not pending_of(other.value) and not _is_float32(other):
            yield f"{operation.site.quoted} may round {_named(other)} to float32 before it compares"


def _is_float32(operand: Operand) -> bool:
    """Whether a host value can be converted to float32 without loss."""
    constant = constant_of(operand)
    if constant is None:
        return dtype_of(operand.value, dtypes.IN_NUMPY) in _IN_FLOAT32 | dtypes.INTEGERS
    return abs(constant) < 1e38 and struct.unpack("f", struct.pack("f", constant)) == (constant,)


def _of_array(operation: Operation, array: Operand, other: Operand, provenance: Provenance) -> Iterator[str]:
    """NumPy 1 promotes a scalar by its value beside an array, and by its type beside another scalar."""
    own, beside = promotion.element_of(array), promotion.element_of(other)
    if own.number or own.form == "unknown":
        return
    stays_whole = not (own.is_floating or beside.is_floating or operation.operator is ast.Div)
    if stays_whole and own.dtype in dtypes.INTEGERS:
        yield from _of_integers(operation, array, other, provenance)
    elif stays_whole and own.dtype is None and pending_of(array.value):
        if operation.operator in (*_GROWING, *_DIVIDING, *COMPARISONS):
            yield f"{_named(array)} is taken to hold numbers of 32 bits or more, and no booleans"
    elif own.is_floating and own.dtype in (None, *_NARROW_FLOATS):
        yield from _of_floats(operation, array, other)


def _of_integers(
    operation: Operation, array: Operand, other: Operand, provenance: Provenance
) -> Iterator[str]:
    dtype, beside, shape = dtype_of(array.value) or "", promotion.element_of(other), shape_of(array.value)
    site, is_narrow = operation.site.quoted, dtypes.bits(dtype) < 32
    may_be_scalar = not (isinstance(shape, tuple) and shape)
    is_widened = beside.number and may_be_scalar and dtype != "int64" and operation.operator in _GROWING
    if is_widened and (is_narrow or not provenance.result_of(operation).is_small):
        yield f"{site} wraps around in {dtype}, where NumPy 1 widens a scalar"
    is_by_value = (beside.number or shape_of(other.value) == ()) and shape != () and beside.dtype != dtype
    if is_by_value and constant_of(other) is None and (is_narrow or not provenance.of(other).is_small):
        yield f"NumPy 1 chooses the dtype of {site} by the value of {_named(other)}"


def _of_floats(operation: Operation, array: Operand, other: Operand) -> Iterator[str]:
    dtype, beside = dtype_of(array.value) or "float32", promotion.element_of(other)
    if shape_of(array.value) != ():
        is_numpy_scalar = shape_of(other.value) == () and not beside.number
        if is_numpy_scalar and dtypes.promote(dtype, beside.dtype) not in (dtype, None):
            yield f"NumPy 1 and 2 compute {operation.site.quoted} in different widths of floats"
    elif beside.number and operation.operator in COMPARISONS:
        yield from _of_comparison(operation, array, other)
    elif beside.number:
        yield f"{operation.site.quoted} stays in {dtype}, where NumPy 1 widens a scalar to float64"
