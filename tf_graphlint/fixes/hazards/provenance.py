"""The range and exactness of a pending tensor's numbers, worked out from how it was computed."""

from __future__ import annotations

import ast
import math
from typing import NamedTuple

from tf_graphlint.analysis.facts import Attribute, Call, Fact, Operation, ShapeRead
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Array, Const, NoneDimValue, Shape, Tensor, Value
from tf_graphlint.analysis.values.queries import definite, dtype_of, leaves, pending_of, python_type
from tf_graphlint.knowledge import dtypes, numerics
from tf_graphlint.knowledge.names import words

WHOLE = dtypes.INTEGERS | {"bool"}
_BYTES = words("bool int8 uint8")
_KEEP_MAGNITUDE = words(
    "int float round floor ceil trunc abs min max minimum maximum prod sqrt item float32 float64 int32 int64"
)
_LARGEST_FACTOR = 1 << 12


class Number(NamedTuple):
    is_small: bool = False
    """Whether it is a size, a count or a byte, or is worked out from such. It is finite, and fits 32 bits."""
    is_inexact: bool = False
    """Whether its last digits may differ from those that the host computed."""


def constant_of(operand: Operand | None) -> float | None:
    value = operand.value if operand else None
    return value.value if isinstance(value, Const) and isinstance(value.value, int | float) else None


def is_whole(operand: Operand) -> bool:
    return promotion.element_of(operand).dtype in WHOLE


class Provenance:
    """Learns from the facts of a group, in the order in which they happened."""

    def __init__(self) -> None:
        self._by_identity: dict[int, Number] = {}
        self._small: dict[Site, bool] = {}
        self._inexact: set[Site] = set()

    def of(self, operand: Operand) -> Number:
        found = [self._of(definite(leaf)) for leaf in leaves(operand.value)]
        return Number(all(each.is_small for each in found), any(each.is_inexact for each in found))

    def _of(self, value: Value) -> Number:
        if isinstance(value, NoneDimValue | Shape) or (isinstance(value, Tensor) and value.from_len):
            return Number(is_small=True)
        if id(value) in self._by_identity:
            return self._by_identity[id(value)]
        if pending := pending_of(value):
            # An item or a copy of a value is known only by the sites that made it.
            sites, is_float = pending.sites, dtype_of(value) not in WHOLE
            return Number(
                dtype_of(value) in _BYTES or all(self._small.get(site, False) for site in sites),
                is_float and not self._inexact.isdisjoint(sites),
            )
        if isinstance(value, Const) and isinstance(value.value, int | float):
            return Number(is_small=abs(value.value) <= 1 << 24)
        # A Python value that is not known is usually a setting, so it is taken to be as small as a size.
        return Number(is_small=not isinstance(value, Tensor) or value.dtype in _BYTES)

    def learn(self, fact: Fact) -> None:
        if isinstance(fact, ShapeRead):
            self._small[fact.site] = True
        if not isinstance(fact, Call | Operation):
            self._small.setdefault(fact.site, isinstance(fact, Attribute) and fact.name == "size")
            return
        number = self.result_of(fact)
        is_read = isinstance(fact.result, Shape)
        self._small[fact.site] = self._small.get(fact.site, True) and (number.is_small or is_read)
        for result in leaves(fact.result):
            if pending := pending_of(result):
                self._by_identity.setdefault(id(result), number)
                if number.is_inexact:
                    self._inexact.update([fact.site] if fact.site in pending.source_sites else pending.sites)

    def result_of(self, fact: Call | Operation) -> Number:
        given = [self.of(operand) for operand in fact.operands]
        are_small = all(number.is_small for number in given)
        if isinstance(fact, Call):
            is_small, rounds = _is_count(fact, are_small), _call_rounds(fact)
        else:
            is_small, rounds = _stays_small(fact, are_small), _operation_rounds(fact)
        dtype = dtype_of(fact.result)
        is_inexact = dtype not in WHOLE and (rounds or any(number.is_inexact for number in given))
        return Number(is_small or dtype in _BYTES, is_inexact)


def _is_count(call: Call, are_small: bool) -> bool:
    counts_truths = call.method == "sum" and dtype_of(next(iter(call.operands)).value) == "bool"
    return call.method in numerics.COUNTING or counts_truths or (are_small and call.method in _KEEP_MAGNITUDE)


def _stays_small(operation: Operation, are_small: bool) -> bool:
    constants = [abs(constant_of(operand) or 0) for operand in operation.operands]
    if operation.operator is ast.Mod and is_whole(operation.left) and 0 < constants[1] <= 1 << 16:
        return True
    if operation.operator is ast.Pow:
        return are_small and 0 < constants[1] <= 2
    if operation.operator is ast.Mult and max(constants) > _LARGEST_FACTOR:
        return False
    return are_small


def _call_rounds(call: Call) -> bool:
    is_on_integers = bool(call.operands) and is_whole(call.operands[0])
    dtype = dtype_of(call.result)
    if call.method == "sqrt":
        return dtype != "float64"
    if call.method in numerics.ACCUMULATING:
        return not is_on_integers or call.method == "convolve"
    if call.method in ("divide", "true_divide"):
        return _divides_inexactly(call.operands[-1])
    if call.callee == "builtins.float":
        return dtype != "float64" and dtype_of(call.arguments.first) not in _BYTES | {"float16", "float32"}
    return call.method in numerics.APPROXIMATE


def _operation_rounds(operation: Operation) -> bool:
    if operation.right is None:
        return False
    if operation.operator is ast.Div and _divides_inexactly(operation.right):
        return True
    if operation.operator is ast.MatMult or (
        operation.operator is ast.Pow and constant_of(operation.right) != 2
    ):
        return True
    # Python computes in 64 bits, and so does NumPy 1 between scalars.
    is_scalar = isinstance(operation.result, Tensor | Array) and operation.result.shape == ()
    return is_scalar and dtype_of(operation.result) != "float64"


def _divides_inexactly(divisor: Operand) -> bool:
    """A graph multiplies by the reciprocal of a constant, and `49 * (1 / 49)` is less than 1."""
    constant = constant_of(divisor)
    if constant is not None:
        return abs(math.frexp(constant)[0]) != 0.5
    return bool(python_type(divisor.value)) or promotion.element_of(divisor).form != "tensor"
