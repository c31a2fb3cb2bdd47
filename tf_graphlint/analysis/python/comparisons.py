"""Comparisons: their chains, `is` and `in`."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.core.dispatch import EXPRESSIONS
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.make_tensors import pending_tensor
from tf_graphlint.analysis.facts import Condition, FlagIdentity, Operation
from tf_graphlint.analysis.python.operators import Operator, binary
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Const,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.lattice import is_none
from tf_graphlint.analysis.values.objects import Mapping
from tf_graphlint.analysis.values.queries import (
    definite,
    head_of,
    items_of,
    members_of,
    python_type,
    symbolic,
    texts_of,
)


@EXPRESSIONS.on(ast.Compare)
def _comparison(frame: Frame, node: ast.Compare) -> Value:
    site, left = frame.site(node), frame.operand(node.left)
    results = []
    for position, op in enumerate(node.ops):
        right = frame.operand(node.comparators[position])
        if isinstance(op, (ast.Is, ast.IsNot)):
            if right.value in (TRUE, FALSE) and _is_lifted_flag(left.value):
                flag = frame.at(site), left, right.value == TRUE, isinstance(op, ast.IsNot)
                frame.record(FlagIdentity(*flag))
            results.append(_negated(_identity(left.value, right.value), isinstance(op, ast.IsNot)))
        elif isinstance(op, (ast.In, ast.NotIn)):
            results.append(_membership(frame, site, type(op), left, right))
        else:
            results.append(binary(frame, site, type(op), left, right))
        left = right
    if len(results) == 1:
        return results[0]
    if all(isinstance(result, Const) for result in results):
        return Const(all(result == Const(True) for result in results))
    if symbolic(results[0], frame.context):
        frame.record(Condition(frame.at(site), Operand(results[0], site), "comparison chain"))
        return results[0] if frame.context.converted else pending_tensor(frame.at(site), "bool", results[:1])
    return UNKNOWN


def _is_lifted_flag(value: Value) -> bool:
    """Whether AutoGraph makes a tensor of a Python bool here. In a loop it is a bool on the first pass."""
    return any(
        isinstance(each, Tensor) and each.dtype == "bool" and each.origin and each.origin.was_python
        for each in members_of(value)
    )


def _negated(answer: bool | None, negate: bool) -> Value:
    return BOOL if answer is None else Const(answer != negate)


def _identity(left: Value, right: Value) -> bool | None:
    if NONE in (left, right):
        value = right if left == NONE else left
        # A library may pass None for what is only assumed to be a tensor.
        return None if isinstance(value, Tensor) and not value.single else is_none(value)
    return left == right if isinstance(left, Const) and isinstance(right, Const) else None


def _is_number_among(item: Value, tensors: Tensor) -> bool:
    """The keys of a dataset's dictionaries are strings, so a number is looked for in a tensor."""
    return tensors.kind == "nest" and python_type(item) in ("int", "float")


def _membership(frame: Frame, site: Site, op: Operator, left: Operand, right: Operand) -> Value:
    item, container = definite(left.value), definite(right.value)
    tensors = [
        tensor
        for value in (item, container)
        if (tensor := symbolic(value, frame.context)) and (tensor.single or _is_number_among(item, tensor))
    ]
    if tensors:
        result = pending_tensor(frame.at(site), "bool", tensors, silenced=True)
        frame.record(Operation(frame.at(site), op, left, right, result))
        return result
    answer = None
    if isinstance(container, Mapping) and isinstance(item, Const) and container.rest is None:
        answer = item.value in container.entries
    elif pair := texts_of(item, container):
        answer = pair[0] in pair[1]
    elif item == NONE and head_of(container):
        answer = True
    elif (items := items_of(container)) is not None:
        if item == NONE:
            answers = {is_none(member) for member in items}
            answer = True if True in answers else None if None in answers else False
        elif isinstance(item, Const) and all(isinstance(member, Const) for member in items):
            answer = any(item.value == member.value for member in items if isinstance(member, Const))
    return _negated(answer, op is ast.NotIn)
