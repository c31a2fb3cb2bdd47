"""Where the numbers that cross a bridge may differ from those that the code had eagerly."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from tf_graphlint.analysis.facts import (
    Call,
    Fact,
    Operation,
)
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Const
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.promotion import element_of
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    python_type,
    replaced_kind,
)
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.fixes.py_function.results import Declared
from tf_graphlint.fixes.py_function.spans import HostSpan
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.safety import bounds
from tf_graphlint.fixes.safety.numbers import mixes_with_integers
from tf_graphlint.fixes.scopes.ingredients import calls_behind
from tf_graphlint.fixes.scopes.node_parts import id_of
from tf_graphlint.fixes.scopes.surroundings import only_value
from tf_graphlint.fixes.text.templates import dtype_code
from tf_graphlint.knowledge import dtypes, numerics


def doubts(span: HostSpan, facts: list[Fact], declared: Declared, inputs: Iterable[Site]) -> Iterator[str]:
    for operand in (operand for fact in facts if _minds_types(fact) for operand in fact.operands):
        made = only_value(operand.site) if operand.site else None
        if made and made.node not in span.nodes and replaced_kind(operand.value) in ("int", "float"):
            yield f"{operand.quoted} enters the callback as a NumPy number, which is stricter"
    for operation in (fact for fact in facts if isinstance(fact, Operation)):
        if operation.operator in (ast.FloorDiv, ast.Mod) and any(map(is_real, operation.operands)):
            yield f"{operation.site.quoted} now runs in NumPy, where integers may be divided by 0"
        booleans = (each for each in operation.operands if dtype_of(each.value) == "bool")
        if operation.operator in numerics.ARITHMETIC and any(map(is_real, booleans)):
            yield f"{operation.site.quoted} now runs in NumPy, which takes booleans for numbers"
        arrays = {dtype_of(each.value) for each in operation.operands if not python_type(each.value)}
        if len(arrays & dtypes.INTEGERS) > 1 and any(map(is_real, operation.operands)):
            yield f"{operation.site.quoted} now runs in NumPy, which widens where TensorFlow cast"
        if arrays & dtypes.HALVES and arrays - dtypes.HALVES:
            yield f"{operation.site.quoted} is taken to give 16 bits, where NumPy may take more"
    for call in (fact for fact in facts if callee_of(fact) in numerics.KEEPING_INTEGERS_LATELY):
        if any(dtype_of(operand.value) in ("int64", "uint64") for operand in call.operands):
            yield f"{call.site.quoted} gives floats, where NumPy 2.1 and later keep large integers exact"
    if any(map(mixes_with_integers, facts)):
        yield "a tensor of integers now meets a float in NumPy, which promotes where TensorFlow cast"
    for call in (fact for fact in facts if callee_of(fact) in ("tf.constant", "tf.convert_to_tensor")):
        if len(call.operands) == 1 and replaced_kind(call.operands[0].value) == "int":
            yield f"{call.site.quoted} is taken to give int32, though a large number makes it int64"
    if any(map(_repeats_a_list, facts)):
        yield "a list that is repeated no times lacks the shape that the bridge declares"
    gives_integer = any(each.dtype == dtype_code("int64") for each in declared.outputs)
    if gives_integer and any(map(_may_be_unsigned_product, facts)):
        yield "a product of unsigned integers above 2**63 comes out negative"
    if gives_integer and any(map(_may_exceed_64_bits, facts)):
        yield "a Python integer that does not fit 64 bits raises"
    behind = (call.node for site in inputs for call in calls_behind(site, frozenset({"sum"})))
    nodes = (*span.nodes, *(behind if declared.reads_input else ()))
    if any(isinstance(node, ast.Call) and id_of(node.func) == "sum" for node in nodes):
        yield "`sum` of no items is 0, which may lack the dtype or the shape that the bridge declares"


def _minds_types(fact: Fact) -> bool:
    """NumPy refuses a negative power of its integers, and an update that would widen an array."""
    if isinstance(fact, Operation):
        return fact.operator is ast.Pow or isinstance(fact.site.node, ast.AugAssign)
    return callee_of(fact) in ("builtins.isinstance", "builtins.type")


def _may_exceed_64_bits(fact: Fact) -> bool:
    if not (isinstance(fact, Call) and fact.callee in numerics.TO_INTEGER and fact.operands):
        return False
    source = fact.operands[0]
    return element_of(source).is_floating and not bounds.of_operand(fact, source).is_moderate


def _repeats_a_list(fact: Fact) -> bool:
    if not (isinstance(fact, Operation) and fact.operator is ast.Mult):
        return False
    values = [definite(each.value) for each in fact.operands]
    is_list = any(isinstance(value, Sequence) or replaced_kind(value) == "list" for value in values)
    return is_list and not any(isinstance(value, Const) for value in values)


def _may_be_unsigned_product(fact: Fact) -> bool:
    is_product = isinstance(fact, Call) and fact.method in ("prod", "cumprod")
    return is_product and any(dtype_of(each.value) in (None, *dtypes.UNSIGNED) for each in fact.operands[:1])
