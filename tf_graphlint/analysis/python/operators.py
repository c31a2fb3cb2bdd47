"""Arithmetic, and the comparisons that work like it."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Collection
from typing import Any

from tf_graphlint.analysis.core.dispatch import EXPRESSIONS
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.make_tensors import computed, pending_tensor
from tf_graphlint.analysis.facts import Operation, TensorOperator
from tf_graphlint.analysis.python import classes, literals
from tf_graphlint.analysis.shapes.algebra import (
    broadcast,
    is_static_from_shapes,
    matrix_product,
)
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.captures import captures_of
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    FALSE,
    NONE,
    UNKNOWN,
    Array,
    Const,
    DType,
    Host,
    NoneDimValue,
    Shape,
    StaticOrDynamicShape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of, is_none, join_optional, join_pending
from tf_graphlint.analysis.values.objects import Instance, Mapping, Sequence
from tf_graphlint.analysis.values.pending import Pending
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_named,
    dtype_of,
    dynamic_item,
    head_of,
    integer,
    is_from_call,
    items_of,
    leaves,
    pending_of,
    python_type,
    replaced_kind,
    shape_of,
    varies_in,
    was_python_int,
)
from tf_graphlint.knowledge import dtypes, numerics
from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.tf_ops import TensorKind

Operator = type[ast.AST]

_ON_CONSTANTS: dict[Operator, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SPECIAL_METHODS: dict[Operator, str] = {
    ast.Add: "__add__",
    ast.Sub: "__sub__",
    ast.Mult: "__mul__",
    ast.Div: "__truediv__",
    ast.MatMult: "__matmul__",
    ast.Pow: "__pow__",
}
COMPARISONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_NUMBERS = ("bool", "int", "float")
_LARGEST_CONSTANT = 1 << 62


@EXPRESSIONS.on(ast.BinOp)
def _binary_operation(frame: Frame, node: ast.BinOp) -> Value:
    return binary(frame, frame.site(node), type(node.op), frame.operand(node.left), frame.operand(node.right))


def binary(frame: Frame, site: Site, op: Operator, left: Operand, right: Operand) -> Value:
    a, b = definite(left.value), definite(right.value)
    if op is ast.Mod and python_type(a) == "str":
        return _percent_format(frame, site, a, right)
    if op is ast.BitAnd and FALSE in (a, b) and {python_type(a), python_type(b)} == {"bool"}:
        return FALSE
    if type(a) is Instance and op in _SPECIAL_METHODS:
        context = frame.context.without_autograph("Python calls an operator, and AutoGraph does not follow")
        if method := classes.lookup(a.type, _SPECIAL_METHODS[op]):
            return frame.invocation(site).call(method, Arguments.of(a, b), context)
    if isinstance(a, StaticOrDynamicShape) or isinstance(b, StaticOrDynamicShape):
        return _on_static_or_dynamic(a, b) if op not in COMPARISONS else UNKNOWN
    result: Value
    is_real = any(isinstance(value, Tensor) and not value.pending for value in (a, b))
    if (isinstance(a, NoneDimValue) or isinstance(b, NoneDimValue)) and not is_real:
        if op in (ast.Eq, ast.NotEq):
            result = _equality_with_none(op, a, b)
        else:
            kind = _number_type(op, {python_type(v) or replaced_kind(v) for v in (a, b)})
            element = _result_element(site, op, left, right)
            is_array = any(replaced_kind(v) == "array" or isinstance(v, Array) for v in (a, b))
            shape = (
                broadcast([shape_of(v) for v in (a, b) if not isinstance(v, NoneDimValue)])
                if is_array
                else ()
            )
            result = element.on(
                pending_tensor(
                    frame.at(site), "array" if is_array else kind, [a, b], None, shape, silenced=True
                )
            )
    elif isinstance(a, Tensor) or isinstance(b, Tensor):
        result = _on_tensors(frame, site, op, left, right)
        gives_pending = pending_of(a) or any(map(pending_of, leaves(b)))
        if not (gives_pending or _is_marked(a) or _is_marked(b) or _may_clash(op, a, b)):
            return result
    else:
        result = a if _is_in_place(site, a) else _on_host(op, a, b)
        if frame.unit.guesses_dtypes:
            result = _guessed(op, a, b, result)
        if not (is_from_call(a) or is_from_call(b)):
            return result
    frame.record(Operation(frame.at(site), op, left, right, result))
    return result


def _number_type(op: Operator, types: Collection[str | None]) -> HostKind:
    return "bool" if op in COMPARISONS else "float" if "float" in types or op is ast.Div else "int"


def _is_marked(value: Value) -> bool:
    return isinstance(value, Tensor) and bool(value.leaked or value.from_len)


def _may_clash(op: Operator, a: Value, b: Value) -> bool:
    """Of which one at least is a tensor."""
    tensor, other = (a, b) if isinstance(a, Tensor) else (b, a)
    assert isinstance(tensor, Tensor)
    if tensor.dtype == "bool" and op in numerics.ARITHMETIC:
        return True
    if isinstance(other, Tensor):
        return tensor.dtype != other.dtype and None not in (tensor.dtype, other.dtype)
    if isinstance(other, Sequence):
        return other is a or tensor.shape == ()
    return tensor.dtype in dtypes.INTEGERS and python_type(other) in ("float", "str", "bytes")


def _equality_with_none(op: Operator, a: Value, b: Value) -> Value:
    both = is_none(a) and is_none(b)
    return BOOL if None in (is_none(a), is_none(b)) else Const(bool(both) == (op is ast.Eq))


def _percent_format(frame: Frame, site: Site, template: Value, right: Operand) -> Value:
    operands = [right]
    if right.site and isinstance(right.site.node, ast.Tuple) and (items := items_of(right.value)):
        nodes = right.site.node.elts
        operands = [Operand(item, site.at(node)) for item, node in zip(items, nodes, strict=False)]
    numeric = literals.percent_fields(template, len(operands))
    return literals.formatted(frame, site, list(zip(operands, numeric, strict=True)))


def _on_static_or_dynamic(a: Value, b: Value) -> Value:
    shape, other = (a, b) if isinstance(a, StaticOrDynamicShape) else (b, a)
    assert isinstance(shape, StaticOrDynamicShape)
    if isinstance(other, Tensor):
        return Tensor(other.symbolic, origin=other.origin) if other.symbolic else UNKNOWN
    return shape if not isinstance(shape.host, (Sequence, Shape)) else UNKNOWN


def _on_tensors(frame: Frame, site: Site, op: Operator, left: Operand, right: Operand) -> Value:
    a, b = definite(left.value), definite(right.value)
    shapes = [shape_of(a), shape_of(b)]
    shape = matrix_product(shapes[0], shapes[1]) if op is ast.MatMult else broadcast(shapes)
    real = [tensor for tensor in (a, b) if isinstance(tensor, Tensor) and not tensor.pending]
    if not real:
        return _on_pending(site, op, left, right).but(shape=shape)
    if (op is ast.Mod and a is UNKNOWN) or (op in (ast.Eq, ast.NotEq) and NONE in (a, b)):
        return UNKNOWN
    kinds = {tensor.kind for tensor in real}
    if kinds <= {"nest", "assumed_nest"}:
        # A list of tensors has `==`, `+` and `*` too.
        if op in (ast.Eq, ast.NotEq):
            return UNKNOWN
        if op in (ast.Add, ast.Mult, ast.BitOr) and "float" not in (python_type(a), python_type(b)):
            return real[0].but(dtype=None, shape=None if real[0].rank is not None else shape)
    dtype = next((tensor.dtype for tensor in real if tensor.dtype), None)
    if dtype in dtypes.INTEGERS and any(
        pending_of(side.value) and promotion.element_of(side).is_floating for side in (left, right)
    ):
        dtype = promotion.of_operation(op, left, right).element.dtype
    elif (
        dtype in dtypes.INTEGERS
        and "float" in (python_type(a), python_type(b))
        and not any(map(was_python_int, real))
    ):
        # TensorFlow refuses this eagerly too, so code that has it expects a tensor of another dtype.
        dtype = None
    elif any(map(was_python_int, real)) and any(tensor.dtype is None for tensor in real):
        # Eagerly the Python `int` took the other's dtype, whichever that is.
        dtype = None
    elif op is ast.Div and dtype in dtypes.INTEGERS:
        dtype = "float32" if dtypes.bits(dtype) <= 16 else "float64"
    kind: TensorKind = "ragged" if "ragged" in kinds else "sparse" if "sparse" in kinds else "dense"
    result = computed(frame.at(site), (a, b), "bool" if op in COMPARISONS else dtype, shape, kind)
    if frame.unit.platform.for_tflite:
        frame.record(TensorOperator(frame.at(site), op.__name__, (a, b)))
    # A variable on the left gives its value of the moment, which the model keeps as a constant.
    if isinstance(a, Tensor) and a.kind == "keras":
        result.captures = captures_of((a, b), site)
    result.static_from_shapes = not shape and is_static_from_shapes([a, b])
    result.varies = next((tensor.varies for tensor in real if tensor.varies), None)
    if result.dtype is None and result.symbolic:
        is_floating = "float" in (python_type(a), python_type(b)) or any(tensor.floating for tensor in real)
        result.floating = is_floating or op is ast.Div
        if is_floating or op is not ast.Div:
            result.same_dtype_as = promotion.like_of(real[0], left if real[0] is a else right)
    return result


def _on_pending(site: Site, op: Operator, left: Operand, right: Operand) -> Tensor:
    a, b = definite(left.value), definite(right.value)
    pending = join_pending(pending_of(a), pending_of(b))
    assert pending
    kinds = {replaced_kind(value) or python_type(value) or "array" for value in (a, b)}
    element = _result_element(site, op, left, right)
    if kinds & {"str", "bytes"} and op not in COMPARISONS:
        kind: HostKind = "str"
        element = promotion.Element("string")
    elif "object" in kinds:
        kind = "object"
    elif "array" in kinds:
        kind = "array"
    else:
        kind = "bool" if element.dtype == "bool" else _number_type(op, kinds)
    model = a if isinstance(a, Tensor) else b
    assert isinstance(model, Tensor)
    marked = Pending(kind, pending.source_sites, pending.silenced, pending.is_data)
    return element.on(model).but(static_value=False, shape_values=None, pending=marked)


def _result_element(site: Site, op: Operator, left: Operand, right: Operand) -> promotion.Element:
    if op in COMPARISONS:
        return promotion.Element("bool")
    return promotion.of_operation(op, left, right, in_place=isinstance(site.node, ast.AugAssign)).element


def _array_dtype(op: Operator, a: Value, b: Value) -> str | None:
    if op in COMPARISONS:
        return "bool"
    left, right = (promotion.element_of(Operand(value)) for value in (a, b))
    # NumPy 1 lets an array's dtype win over that of a wider NumPy scalar, and NumPy 2 does not.
    wider = max((left, a), (right, b), key=lambda side: dtypes.bits(side[0].dtype or ""))
    differ = left.dtype != right.dtype and {left.dtype, right.dtype} <= dtypes.FLOATS
    if differ and not (left.number or right.number or shape_of(wider[1])):
        return None
    return promotion.meet([left, right], floating=op is ast.Div).element.dtype


def _is_in_place(site: Site, target: Value) -> bool:
    """An array keeps its dtype and shape under `+=`. A NumPy scalar is replaced."""
    if not (type(site.node) is ast.AugAssign and type(target) is Array):
        return False
    return bool(target.shape) or (target.shape is None and target.dtype in dtypes.FLOATS)


def _guessed(op: Operator, a: Value, b: Value, result: Value) -> Value:
    """Most operands that are not known are settings, which are Python numbers."""
    is_open = result is UNKNOWN or (isinstance(result, Array) and result.dtype is None)
    if not is_open or any(dtype_of(side) == "string" for side in (a, b)):
        return result
    if op in COMPARISONS:
        return Array("bool")
    known = [dtype for side in (a, b) if isinstance(side, Array) and (dtype := side.dtype) in dtypes.FLOATS]
    is_floating = op is ast.Div or "float" in (python_type(a), python_type(b))
    return Array(next(iter(known), "float32"), shape_of(result)) if known or is_floating else result


def _on_host(op: Operator, a: Value, b: Value) -> Value:
    if isinstance(a, Const) and isinstance(b, Const) and (folded := _fold(op, a.value, b.value)):
        return folded
    if isinstance(a, Array) or isinstance(b, Array):
        if UNKNOWN in (a, b):
            return UNKNOWN
        shape = None if op is ast.MatMult else broadcast([shape_of(a), shape_of(b)])
        made_at = next(side.made_at for side in (a, b) if isinstance(side, Array))
        return Array(_array_dtype(op, a, b), shape, made_at=made_at)
    if op in COMPARISONS:
        first, second = dtype_named(a), dtype_named(b)
        if op in (ast.Eq, ast.NotEq) and DType in (type(a), type(b)) and first and second:
            return Const((first == second) == (op is ast.Eq))
        return UNKNOWN if UNKNOWN in (a, b) else BOOL
    if isinstance(a, (Sequence, Shape)) or isinstance(b, (Sequence, Shape)):
        return _on_sequences(op, a, b)
    if isinstance(a, Mapping) and op is ast.BitOr:
        merged = Mapping(dict(a.entries), a.rest)
        literals.merge_into(merged, b)
        return merged
    types = {python_type(a), python_type(b)}
    if types <= set(_NUMBERS):
        # A remainder takes few values, however many the counter does.
        varies = None if op is ast.Mod else varies_in(a) or varies_in(b)
        return Host(_number_type(op, types), varies=varies)
    return Host("str") if "str" in types and None not in types else UNKNOWN


def _fold(op: Operator, a: Any, b: Any) -> Const | None:
    grows = op in (ast.Pow, ast.Mult) and not (type(a) in (int, float) and type(b) in (int, float))
    if op not in _ON_CONSTANTS or grows or (op is ast.Pow and abs(b) > 64):
        return None
    try:
        result = _ON_CONSTANTS[op](a, b)
    except (TypeError, ArithmeticError):
        return None
    size = len(result) << 52 if isinstance(result, (str, bytes)) else abs(result)
    return Const(result) if size < _LARGEST_CONSTANT else None


def _on_sequences(op: Operator, a: Value, b: Value) -> Value:
    first, second = items_of(a), items_of(b)
    kind = a.kind if isinstance(a, Sequence) else b.kind if isinstance(b, Sequence) else "tuple"
    if op is ast.Add:
        if first is not None and second is not None and len(first) + len(second) <= 64:
            return Sequence(kind, first + second)
        elements = [element_of(side) if isinstance(side, Sequence) else UNKNOWN for side in (a, b)]
        head = first[0] if first and isinstance(first[0], NoneDimValue) else head_of(a)
        later = None if head else dynamic_item(a) or dynamic_item(b)
        return Sequence(kind, None, join_optional(elements[0], elements[1]), head=head, later=later)
    repeated, times = (a, b) if isinstance(a, Sequence) else (b, a)
    if op is not ast.Mult or not isinstance(repeated, Sequence):
        return UNKNOWN
    count = integer(times)
    if repeated.items is not None and count is not None and count * len(repeated.items) <= 16:
        return Sequence(kind, repeated.items * count)
    return Sequence(kind, None, element_of(repeated))


def unary(frame: Frame, node: ast.UnaryOp) -> Value:
    operand = frame.operand(node.operand)
    value = definite(operand.value)
    if isinstance(value, Const) and isinstance(node.op, ast.USub) and type(value.value) in (int, float):
        return Const(-value.value)
    if isinstance(value, NoneDimValue):
        result = pending_tensor(frame.at(frame.site(node)), "int", [value], "int32", silenced=True)
        frame.record(Operation(frame.at(frame.site(node)), type(node.op), operand, None, result))
        return result
    if isinstance(value, Tensor) and not value.pending:
        return computed(frame.at(frame.site(node)), [value], value.dtype, value.shape)
    if isinstance(value, Tensor):
        value = value.but()
        frame.record(Operation(frame.at(frame.site(node)), type(node.op), operand, None, value))
    return value if isinstance(value, (Tensor, Array, Host, StaticOrDynamicShape)) else UNKNOWN
