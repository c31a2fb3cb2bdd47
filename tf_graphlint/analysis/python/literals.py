"""Constants, displays and formatted strings."""

from __future__ import annotations

import ast
import re

from tf_graphlint.analysis.core.dispatch import EXPRESSIONS
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.make_tensors import pending_tensor
from tf_graphlint.analysis.facts import Call, Formatting
from tf_graphlint.analysis.python.iteration import iterate
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import NONE, TEXT, UNKNOWN, Const, Slice, Tensor, Value
from tf_graphlint.analysis.values.lattice import element_of, join_all, join_optional
from tf_graphlint.analysis.values.objects import Mapping, Sequence, SequenceKind, function_in
from tf_graphlint.analysis.values.queries import definite, dynamic_item, head_of, symbolic

_LONGEST_DISPLAY = 64
_DISPLAYS: dict[type[ast.expr], SequenceKind] = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}
_PERCENT_FIELD = re.compile(r"%[-+ #0-9.]*([a-zA-Z%])")


@EXPRESSIONS.on(ast.Constant)
def _constant(frame: Frame, node: ast.Constant) -> Value:
    return Const(node.value)


@EXPRESSIONS.on(ast.List, ast.Tuple, ast.Set)
def _display(frame: Frame, node: ast.List | ast.Tuple | ast.Set) -> Value:
    kind = _DISPLAYS[type(node)]
    items: list[Value] = []
    counted, head, later = True, None, None
    for part in node.elts:
        if not isinstance(part, ast.Starred):
            items.append(frame.evaluate(part))
        elif (spread := iterate(frame, frame.operand(part.value), "unpacking")).items is not None:
            items += spread.items or []
        else:
            head, later = head if items else head_of(spread), later or dynamic_item(spread)
            items.append(element_of(spread) or UNKNOWN)
            counted = False
    # A long table is summed up, but a join of many functions would follow none of them.
    counted = counted and (len(node.elts) <= _LONGEST_DISPLAY or any(map(function_in, items)))
    if counted:
        return Sequence(kind, items)
    later = later or dynamic_item(Sequence(kind, items))
    return Sequence(kind, None, join_all(items), head=head, later=None if head else later)


@EXPRESSIONS.on(ast.Dict)
def _dictionary(frame: Frame, node: ast.Dict) -> Value:
    mapping = Mapping({})
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key = frame.operand(key_node) if key_node else None
        value = frame.evaluate(value_node)
        if key is None:
            merge_into(mapping, value)
        elif isinstance(key.value, Const):
            mapping.entries[key.value.value] = value
        else:
            mapping.rest = join_optional(mapping.rest, value)
            if key.site and symbolic(key.value, frame.context):
                frame.record(Call(frame.at(key.site), "dict.key", Arguments([key]), UNKNOWN, direct=False))
    return mapping


def merge_into(mapping: Mapping, added: Value) -> None:
    added = definite(added)
    if isinstance(added, Mapping):
        mapping.entries |= added.entries
        mapping.rest = join_optional(mapping.rest, added.rest)
    elif isinstance(added, Tensor) and not added.single:
        mapping.rest = join_optional(mapping.rest, added)
    else:
        mapping.entries = dict.fromkeys(mapping.entries, UNKNOWN)
        mapping.rest = UNKNOWN


@EXPRESSIONS.on(ast.Slice)
def _slice(frame: Frame, node: ast.Slice) -> Value:
    return Slice(*(frame.evaluate(part) if part else NONE for part in (node.lower, node.upper, node.step)))


@EXPRESSIONS.on(ast.JoinedStr)
def _formatted_string(frame: Frame, node: ast.JoinedStr) -> Value:
    fields = [part for part in node.values if isinstance(part, ast.FormattedValue)]
    operands = [
        (frame.operand(field.value), bool(field.format_spec) and field.conversion < 0) for field in fields
    ]
    texts = [
        str(operand.value.value)
        for (operand, _), field in zip(operands, fields, strict=True)
        if isinstance(operand.value, Const) and not field.format_spec and field.conversion < 0
    ]
    if len(texts) < len(fields):
        return formatted(frame, frame.site(node), operands)
    # Such text may name a method or a key.
    text = "".join(
        str(part.value) if isinstance(part, ast.Constant) else texts.pop(0) for part in node.values
    )
    return Const(text) if len(text) <= _LONGEST_DISPLAY else TEXT


def percent_fields(template: Value, count: int) -> list[bool]:
    """For each value of a `%` format: whether it has to be a number."""
    text = template.value if isinstance(template, Const) and isinstance(template.value, str) else ""
    kinds = [kind for kind in _PERCENT_FIELD.findall(text) if kind != "%"]
    return [kind not in "sra" for kind in kinds] if len(kinds) == count else [False] * count


def formatted(frame: Frame, site: Site, fields: list[tuple[Operand, bool]]) -> Value:
    """Text made of values, each with whether its format is that of a number."""
    tensors = [(operand, numeric) for operand, numeric in fields if symbolic(operand.value, frame.context)]
    for operand, numeric in tensors:
        frame.record(Formatting(frame.at(site), operand, "number" if numeric else "text"))
    if not tensors:
        return TEXT
    return pending_tensor(frame.at(site), "str", [operand.value for operand, _ in tensors], silenced=True)


@EXPRESSIONS.on(ast.Await, ast.Starred)
def _opaque(frame: Frame, node: ast.Await | ast.Starred) -> Value:
    frame.evaluate(node.value)
    return UNKNOWN
