"""Joining what two paths know, and telling when two calls get the same arguments."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import reduce

from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Array,
    Bound,
    External,
    Host,
    KindGuard,
    NoneDimValue,
    Origin,
    Shape,
    StaticOrDynamicShape,
    StaticShape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import Dataset, Instance, InvalidIfRead, Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import common_ends, dynamic_dims
from tf_graphlint.analysis.values.pending import Pending, merged
from tf_graphlint.analysis.values.queries import is_assumed_none, python_type, varies_in

_LARGEST_UNION = 6
_DEEPEST = 3
_HOST_TYPES = ("int", "float", "bool", "str", "bytes")
_MAY_CHANGE = frozenset({Sequence, Mapping, Instance, Bound, Dataset})


def join_shapes(left: StaticShape, right: StaticShape) -> StaticShape:
    if left == right:
        return left
    common = common_ends([left, right])
    return common if isinstance(common, tuple) or dynamic_dims(common) else None


def join_pending(*marks: Pending | None) -> Pending | None:
    found = [pending for pending in marks if pending]
    if not found:
        return None
    source_sites = merged(*(pending.source_sites for pending in found))
    silenced, is_data = all(each.silenced for each in found), any(each.is_data for each in found)
    return Pending(found[0].kind, source_sites, silenced, is_data, found[0].has_bytes)


def _join_tensors(left: Tensor, right: Tensor) -> Tensor:
    kinds = {left.kind, right.kind}
    # What is an array on one path may be changed in place, or be empty, whatever it is on the other.
    pending = join_pending(
        *sorted((left.pending, right.pending), key=lambda each: not each or each.kind != "array")
    )
    return Tensor(
        left.symbolic,
        left.dtype if left.dtype == right.dtype else None,
        join_shapes(left.shape, right.shape),
        left.kind if len(kinds) == 1 else "assumed_nest" if "assumed_nest" in kinds else "nest",
        static_value=left.static_value or right.static_value,
        static_from_shapes=left.static_from_shapes or right.static_from_shapes,
        keras=left.keras if left.keras == right.keras else None,
        pending=pending,
        varies=left.varies or right.varies,
        doubt=left.doubt or right.doubt,
        captures=left.captures or right.captures,
        origin=left.origin,
    )


def element_of(sequence: Sequence, depth: int = _DEEPEST) -> Value | None:
    """What any one item is. None if there is none."""
    if sequence.items is None:
        return sequence.element
    return reduce(lambda a, b: join(a, b, depth), sequence.items) if sequence.items else None


def join_optional(left: Value | None, right: Value | None, depth: int = _DEEPEST) -> Value | None:
    return join(left, right, depth) if left and right else left or right


def _join_sequences(left: Sequence, right: Sequence, depth: int) -> Sequence:
    created_at = min(left.created_at, right.created_at)
    if left.items is not None and right.items is not None and len(left.items) == len(right.items):
        items = [join(a, b, depth) for a, b in zip(left.items, right.items, strict=True)]
        return Sequence(left.kind, items, created_at=created_at, fields=left.fields)
    return Sequence(
        left.kind, None, join_optional(element_of(left, depth), element_of(right, depth), depth), created_at
    )


def _join_mappings(left: Mapping, right: Mapping, depth: int) -> Mapping:
    entries = {**left.entries, **right.entries}
    for key in left.entries.keys() & right.entries.keys():
        entries[key] = join(left.entries[key], right.entries[key], depth)
    rest = join_optional(left.rest, right.rest, depth)
    if rest is None and left.entries.keys() != right.entries.keys():
        rest = UNKNOWN
    return Mapping(entries, rest, min(left.created_at, right.created_at))


def _merge(left: Value, right: Value, depth: int) -> Value | None:
    """One value that covers both, where they are of a kind."""
    if left == right:
        return left
    if (name := python_type(left)) in _HOST_TYPES and name == python_type(right):
        return Host(name or "object", varies=varies_in(left) or varies_in(right))
    if isinstance(left, KindGuard) != isinstance(right, KindGuard) and "bool" in (name, python_type(right)):
        return left if isinstance(left, KindGuard) else right
    match left, right:
        case Tensor() as a, Tensor() as b if a.symbolic == b.symbolic:
            return _join_tensors(a, b)
        case NoneDimValue() as q, NoneDimValue() as r:
            sources = join_pending(q.pending, r.pending) or q.pending
            return replace(r if is_assumed_none(r) else q, pending=sources)
        case Array() as c, Array() as d:
            return Array(
                c.dtype if c.dtype == d.dtype else None, join_shapes(c.shape, d.shape), made_at=c.made_at
            )
        case Sequence() as e, Sequence() as f:
            return _join_sequences(e, f, depth - 1)
        case Mapping() as g, Mapping() as h:
            return _join_mappings(g, h, depth - 1)
        case Dataset() as i, Dataset() as j:
            return Dataset(join_elements(i.element, j.element), i.has_full_batches or j.has_full_batches)
        case External() as k, External() as m if k.name == m.name:
            holds = _merge(k.holds, m.holds, depth) if k.holds and m.holds else None
            return External(k.name, holds=holds if isinstance(holds, Array) else None)
        case StaticOrDynamicShape() as n, StaticOrDynamicShape() as p:
            return StaticOrDynamicShape(join(n.host, p.host), _join_tensors(n.tensor, p.tensor), n.subject)
    return None


def join_elements(left: Value, right: Value) -> Value:
    """Whatever two datasets hold, it is tensors."""
    joined = join(left, right)
    return Tensor(kind="nest") if joined is UNKNOWN or isinstance(joined, Union) else joined


def join(left: Value, right: Value, depth: int = _DEEPEST) -> Value:
    if left is right:
        return left
    if type(left) is InvalidIfRead or type(right) is InvalidIfRead:
        return join(value_if_valid(left), value_if_valid(right), depth)
    if left is UNKNOWN or right is UNKNOWN or depth < 0:
        # A step that we cannot see turns a dataset into another dataset.
        return Dataset(Tensor(kind="nest")) if Dataset in (type(left), type(right)) else UNKNOWN
    members = list(left.members) if type(left) is Union else [left]
    for added in right.members if type(right) is Union else (right,):
        for position, member in enumerate(members):
            if covering := _merge(member, added, depth):
                members[position] = covering
                break
        else:
            members.append(added)
    if len(members) == 1:
        return members[0]
    return Union(frozenset(members)) if len(members) <= _LARGEST_UNION else UNKNOWN


def join_all(values: Iterable[Value]) -> Value:
    joined: Value | None = None
    for value in values:
        joined = value if joined is None else join(joined, value)
    return joined or UNKNOWN


def static_or_dynamic(left: Value, right: Value) -> Value:
    """Joins the two sides of a test of `is_fully_defined()`."""
    for host, tensor in ((left, right), (right, left)):
        is_host = isinstance(host, (Array, Sequence, Shape))
        if is_host and isinstance(tensor, Tensor) and tensor.symbolic and tensor.rank == 1:
            origin = tensor.origin and Origin("`tf.shape`, whenever a dimension is None", tensor.origin.site)
            return StaticOrDynamicShape(
                host, tensor.but(static_value=False, shape_values=None, origin=origin)
            )
    return join(left, right)


def value_if_valid(value: Value) -> Value:
    return value.value if isinstance(value, InvalidIfRead) else value


def is_none(value: Value) -> bool | None:
    if value == NONE or isinstance(value, NoneDimValue):
        return True
    if isinstance(value, Union):
        answers = {is_none(member) for member in value.members}
        return answers.pop() if len(answers) == 1 else None
    return None if value is UNKNOWN or isinstance(value, External) else False


def fingerprint(value: Value | None, depth: int = _DEEPEST) -> Hashable:
    """Equal for values on which a function would do the same."""
    if type(value) not in _MAY_CHANGE or not depth:
        return value
    if isinstance(value, Sequence):
        items = value.items and tuple([fingerprint(item, depth - 1) for item in value.items])
        element = fingerprint(value.element, depth - 1)
        sizes = value.head, value.later, value.of_shape
        return (value.kind, value.items is None, items or None, element, sizes)
    if isinstance(value, Mapping):
        entries = tuple([(key, fingerprint(item, depth - 1)) for key, item in value.entries.items()])
        return (entries, fingerprint(value.rest, depth - 1))
    if isinstance(value, Instance):
        return (value, value.version)
    if isinstance(value, Bound):
        return (value.function, fingerprint(value.receiver, depth))
    if isinstance(value, Dataset):
        return ("dataset", fingerprint(value.element, depth), value.has_full_batches)
    return value
