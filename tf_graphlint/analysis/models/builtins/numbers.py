"""The built-in functions that give a number, a truth value or text, and AutoGraph's versions of them."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import computed, pending_tensor, python_number
from tf_graphlint.analysis.facts import Condition
from tf_graphlint.analysis.models.builtins.collections import CONSTRUCTS, items_given
from tf_graphlint.analysis.python import literals, operators, type_tests
from tf_graphlint.analysis.shapes.algebra import is_static_from_shapes
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import (
    FLOAT,
    INT,
    NONE,
    TEXT,
    UNKNOWN,
    Array,
    Const,
    Host,
    NoneDimValue,
    Shape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of, join, join_all
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import (
    definite,
    leaves,
    one_tensor,
    pending_of,
    python_type,
    replaced_kind,
)
from tf_graphlint.knowledge import dtypes
from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.names import last_part, words


@FUNCTIONS.on(*words("int float round", "builtins."))
def _number(call: Invocation) -> Value:
    name, value = last_part(call.name), definite(call.arguments.first)
    is_whole = "int" in (python_type(value), replaced_kind(value))
    gives_int = name == "int" or (name == "round" and (is_whole or len(call.arguments.positional) == 1))
    kind: HostKind = "int" if gives_int else "float"
    tensor = one_tensor(value, call.context)
    if isinstance(value, NoneDimValue):
        return pending_tensor(call.at, kind, [value], "int32" if kind == "int" else "float32", silenced=True)
    if tensor is None:
        if isinstance(value, Const) and type(value.value) is int and name != "round":
            return value if name == "int" else Const(float(value.value))
        is_converted = call.context.converted is not False and call.context.traced and not python_type(value)
        return (
            UNKNOWN
            if is_converted and not isinstance(value, Array)
            else Host(kind, value.varies if isinstance(value, Host) else None)
        )
    if name == "round":
        return (
            computed(call.at, [tensor], tensor.dtype, tensor.shape)
            if call.unit.platform.rounds_tensors and not tensor.pending
            else python_number(call.at, kind, tensor)
        )
    if call.context.converted is not False and not tensor.pending:
        cast = computed(call.at, [tensor], f"{kind}32", tensor.shape)
        cast.static_from_shapes = is_static_from_shapes([tensor])
        return cast.but(origin=cast.origin._replace(was_python=True)) if cast.origin else cast
    if kind == "int" and tensor.static_value and call.unit.platform.takes_static_value_as_int:
        return INT
    return python_number(call.at, kind, tensor)


@FUNCTIONS.on("builtins.bool")
def _bool(call: Invocation) -> Value:
    operand = call.arguments.operand(0)
    if operand and (tensor := one_tensor(operand.value, call.context)):
        call.frame.record(Condition(call.at, operand, "bool"))
        return pending_tensor(call.at, "bool", [tensor])
    return type_tests.answer(type_tests.truth(call.arguments.first))


@FUNCTIONS.on(*words("str format", "builtins."))
def _text(call: Invocation) -> Value:
    if call.name == "builtins.str" and call.arguments.get(1, "encoding") and pending_of(call.arguments.first):
        return pending_tensor(call.at, "str", [call.arguments.first])
    is_number = call.name == "builtins.format" and len(call.arguments.positional) > 1
    return literals.formatted(
        call.frame, call.site, [(operand, is_number) for operand in call.arguments.positional[:1]]
    )


@FUNCTIONS.on(*words("abs pow", "builtins."))
def _arithmetic(call: Invocation) -> Value:
    operands = call.arguments.positional
    if len(operands) == 2:
        return operators.binary(call.frame, call.site, ast.Pow, *operands)
    value = definite(call.arguments.first)
    if name := python_type(value):
        return Host(name)
    return value if isinstance(value, (Tensor, Array)) else UNKNOWN


def _compare_keys(call: Invocation, item: Value) -> None:
    key = call.arguments.keywords["key"]
    context = call.context.without_autograph(
        f"`{last_part(call.name)}` calls it, and AutoGraph does not follow"
    )
    if tensor := one_tensor(call.call(key.value, Arguments.of(item), context), call.context):
        call.frame.record(Condition(call.at, Operand(tensor), CONSTRUCTS[call.name]))


@FUNCTIONS.on(*words("min max", "builtins."))
def _extreme(call: Invocation) -> Value:
    values = [operand.value for operand in call.arguments.positional]
    if len(values) == 1:
        sequence = items_given(call)
        values = sequence.items or [element_of(sequence) or UNKNOWN]
    compares = "key" not in call.arguments.keywords
    if not compares and len(values) > 1:
        _compare_keys(call, join_all(values))
    tensors = [tensor for value in values if (tensor := one_tensor(value, call.context))]
    if compares and (tensors or any(isinstance(value, NoneDimValue) for value in values)):
        given = call.arguments.positional
        element = promotion.of_extreme(
            given if len(given) > 1 else [Operand(value) for value in values]
        ).element
        if all(tensor.pending for tensor in tensors):
            is_number = all(promotion.element_of(Operand(value)).number for value in values)
            kind: HostKind = "array" if not is_number else "float" if element.is_floating else "int"
            return element.on(pending_tensor(call.at, kind, values, None, ()))
        return element.on(computed(call.at, tensors, None, ()))
    if all(isinstance(value, Array) for value in values):
        return join_all(values)
    if all(python_type(value) == "float" for value in values):
        return FLOAT
    return join(join_all(values), INT) if all(python_type(value) == "int" for value in values) else UNKNOWN


@FUNCTIONS.on("builtins.sum")
def _sum(call: Invocation) -> Value:
    element = definite(element_of(items_given(call)) or UNKNOWN)
    if isinstance(element, Tensor):
        if element.pending and element.dtype == "bool":
            return element.but(dtype="int64")
        return element if element.pending else computed(call.at, [element], element.dtype, element.shape)
    if isinstance(element, Array) and element.dtype in dtypes.FLOATS:
        return element
    if python_type(element) == "bool":
        return INT
    return Host(kind) if (kind := python_type(element)) and kind in ("int", "float") else UNKNOWN


@FUNCTIONS.on(*words("any all", "builtins."))
def _quantifier(call: Invocation) -> Value:
    sequence, decisive = items_given(call), call.name == "builtins.any"
    operand = call.arguments.operand(0)
    tensor = one_tensor(element_of(sequence) or UNKNOWN, call.context)
    if operand and tensor:
        if isinstance(operand.value, Sequence):
            call.frame.record(Condition(call.at, Operand(tensor, operand.site), CONSTRUCTS[call.name]))
        return pending_tensor(call.at, "bool", [tensor])
    return type_tests.answer_for_all(sequence, decisive=decisive)


@FUNCTIONS.on("builtins.print")
def _print(call: Invocation) -> Value:
    return NONE


@FUNCTIONS.on("builtins.repr")
def _repr(call: Invocation) -> Value:
    return TEXT


@FUNCTIONS.on("math.prod")
def _product(call: Invocation) -> Value:
    found = leaves(call.arguments.first)
    if any(isinstance(leaf, NoneDimValue) for leaf in found):
        return pending_tensor(call.at, "int", found, "int32")
    return INT if isinstance(call.arguments.first, Shape) else UNKNOWN
