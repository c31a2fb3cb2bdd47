"""Narrowing a variable inside the branch that a test of it guards."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import replace

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame, Names
from tf_graphlint.analysis.python import scopes, type_tests
from tf_graphlint.analysis.values.immutable import (
    INT,
    NONE,
    SHAPE_GUARD,
    UNKNOWN,
    External,
    Origin,
    PartialShape,
    Shape,
    StaticOrDynamicShape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.lattice import is_none, join_all
from tf_graphlint.analysis.values.objects import Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import with_rank
from tf_graphlint.analysis.values.queries import (
    definite,
    dynamic_item,
    has_batch,
    head_of,
    is_assumed_none,
    items_of,
    may_be_traced,
    sizes_in,
    symbolic,
)

_STATIC_SHAPE = re.compile(r"\.(shape|get_shape\(\))(\.as_list\(\))?$|int_shape\(\w+\)$")


def narrowed(frame: Frame, test: ast.expr, outcome: bool) -> Names:
    """The local names whose values are better known once the test has had this outcome."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return narrowed(frame, test.operand, not outcome)
    if isinstance(test, ast.BoolOp):
        if isinstance(test.op, ast.And) == outcome:
            return {
                name: value for part in test.values for name, value in narrowed(frame, part, outcome).items()
            }
        # Any one part may have decided it, so what they would each show is no longer certain.
        tested = {
            name for part in test.values if isinstance(part, ast.Call) for name in narrowed(frame, part, True)
        }
        return dict.fromkeys(tested, UNKNOWN) if outcome else {}
    if frame.unit.has_static_or_dynamic_shape and syntax.dotted(test) and frame.evaluate(test) is SHAPE_GUARD:
        return _settled_shapes(frame, outcome)
    if outcome and isinstance(test, (ast.Name, ast.Subscript)) and (sized := _with_static_sizes(frame, test)):
        return sized
    if isinstance(test, ast.Name):
        return _keeping(frame, test, lambda member: type_tests.truth(member) in (None, outcome))
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        return _by_comparison(frame, test, outcome)
    return _by_call(frame, test, outcome) if isinstance(test, ast.Call) else {}


def _with_static_sizes(frame: Frame, test: ast.Name | ast.Subscript) -> Names:
    """A dimension that is true is not `None`, whatever was assumed."""
    held = {name: frame.scope.names.get(name, UNKNOWN) for name in syntax.names_read(test)}
    if isinstance(test, ast.Name):
        return {test.id: INT} if is_assumed_none(held[test.id]) else {}
    if isinstance(test.value, ast.Name):
        size = head_of(held[test.value.id]) or dynamic_item(held[test.value.id])
        return {test.value.id: UNKNOWN} if size and is_assumed_none(size) else {}
    if not _STATIC_SHAPE.search(frame.site(test.value).text):
        return {}
    return {
        name: value.but(shape=None)
        for name, value in held.items()
        if type(value) is Tensor and has_batch(value)
    }


def _by_comparison(frame: Frame, test: ast.Compare, outcome: bool) -> Names:
    left, operator, right = test.left, type(test.ops[0]), test.comparators[0]
    if operator in (ast.Is, ast.IsNot) and isinstance(right, ast.Constant) and right.value is None:
        return _by_none(frame, left, outcome == (operator is ast.Is))
    if (
        operator in (ast.Eq, ast.NotEq)
        and outcome == (operator is ast.Eq)
        and (ranked := _by_rank(frame, test))
    ):
        return ranked
    if isinstance(left, ast.Call) and syntax.dotted(left.func) == "type" and len(left.args) == 1:
        holds = outcome == (operator in (ast.Is, ast.Eq, ast.In))
        return {local[0]: UNKNOWN} if holds and (local := _local(frame, left.args[0])) else {}
    return {}


def _by_rank(frame: Frame, test: ast.Compare) -> Names:
    """Where a test has shown the rank, the ends of a partly known shape get their places."""
    match test:
        case ast.Compare(
            ast.Call(ast.Name("len"), [ast.Name(name) | ast.Attribute(ast.Name(name), "shape")])
            | ast.Attribute(ast.Attribute(ast.Name(name), "shape"), "rank" | "ndims")
            | ast.Attribute(ast.Name(name), "ndim"),
            _,
            [ast.Constant(int(rank))],
        ):
            value = frame.scope.names.get(name)
        case _:
            return {}
    is_length = isinstance(test.left, ast.Call) and isinstance(test.left.args[0], ast.Name)
    shape = value.of_shape if isinstance(value, Sequence) else value
    if is_length and isinstance(shape, Shape) and isinstance(shape.dims, PartialShape):
        whole = replace(shape, dims=with_rank(shape.dims, rank))
        return {name: sizes_in(whole, value.kind) if isinstance(value, Sequence) else whole}
    if not is_length and isinstance(value, Tensor) and isinstance(value.shape, PartialShape):
        return {name: value.but(shape=with_rank(value.shape, rank))}
    return {}


def _local(frame: Frame, node: ast.expr) -> tuple[str, Value] | None:
    if isinstance(node, ast.Name) and node.id in frame.scope.names:
        return node.id, frame.scope.names[node.id]
    return None


def _keeping(frame: Frame, node: ast.expr, keep: Callable[[Value], bool]) -> Names:
    local = _local(frame, node)
    if local is None or not isinstance(local[1], Union):
        return {}
    return {local[0]: join_all(filter(keep, local[1].members))}


def _by_none(frame: Frame, node: ast.expr, is_null: bool) -> Names:
    if is_null and (local := _local(frame, node)):
        return {local[0]: NONE}
    return _keeping(frame, node, lambda member: not is_none(member))


def _settled_shapes(frame: Frame, static: bool) -> Names:
    shapes = (
        (name, value) for name, value in frame.scope.names.items() if isinstance(value, StaticOrDynamicShape)
    )
    return {name: value.host if static else UNKNOWN for name, value in shapes}


def _by_call(frame: Frame, test: ast.Call, outcome: bool) -> Names:
    if isinstance(test.func, ast.Attribute) and test.func.attr == "is_fully_defined":
        return _settled_shapes(frame, outcome) | _by_static_shape(frame, test.func.value, outcome)
    if syntax.dotted(test.func) in ("any", "all"):
        # It may ask each dimension of a shape of unknown length whether it is None.
        held = ((name, frame.scope.names.get(name, UNKNOWN)) for name in syntax.names_read(test))
        if dynamic := [name for name, value in held if head_of(value) or has_batch(value)]:
            return dict.fromkeys(dynamic, UNKNOWN)
    given = dict([local for argument in test.args if (local := _local(frame, argument))])
    if not given:
        return {}
    first = _local(frame, test.args[0])
    callee = scopes.library_name(frame.unit, frame.scope, test.func)
    if first and callee == "tf.is_tensor":
        return {first[0]: _by_type(first[1], type_tests.ANY_TENSOR, outcome)}
    if first and callee == "builtins.isinstance" and len(test.args) == 2:
        return {first[0]: _by_type(first[1], frame.evaluate(test.args[1]), outcome)}
    if first and callee in type_tests.NEST_TESTS:
        return _keeping(frame, test.args[0], lambda member: type_tests.is_nested(member) in (None, outcome))
    if callee.startswith(("tf.", "builtins.len")):
        return {}
    # Some other question about a tensor went unanswered. It may be the one that makes the branch safe.
    return {name: UNKNOWN for name, value in given.items() if symbolic(value, frame.context)}


def _by_static_shape(frame: Frame, shape: ast.expr, static: bool) -> Names:
    """`x.shape.is_fully_defined()` is false only for a symbolic `x`."""
    owner = shape.func if isinstance(shape, ast.Call) else shape
    local = _local(frame, owner.value) if isinstance(owner, ast.Attribute) else None
    if local is None or not may_be_traced(local[1]):
        return {}
    origin = Origin("a shape that is not fully defined, which happens only while tracing", frame.site(shape))
    return {local[0]: Tensor(symbolic=False) if static else Tensor(origin=origin)}


def _by_type(value: Value, types: Value, outcome: bool) -> Value:
    if isinstance(value, StaticOrDynamicShape):
        value = Union(frozenset({value.host, value.tensor}))
    if isinstance(value, Union):
        members = [m for m in value.members if type_tests.is_instance(m, types) in (None, outcome)]
        return join_all(_by_type(member, types, outcome) for member in members)
    value = definite(value)
    if not isinstance(value, Tensor) or type_tests.is_instance(value, types) is not None:
        return value
    names = {kind.name if isinstance(kind, External) else "" for kind in items_of(types) or [types]}
    if not outcome:
        return UNKNOWN if names & {type_tests.ANY_TENSOR.name, "tf.Tensor"} else value
    if value.single:
        return UNKNOWN
    if names <= type_tests.SEQUENCES:
        return Sequence("list", None, value)
    if names <= type_tests.MAPPINGS:
        return Mapping({}, value)
    if names <= {*type_tests.TENSOR_KINDS, type_tests.ANY_TENSOR.name}:
        return value.but(
            kind=type_tests.TENSOR_KINDS.get(names.pop(), "dense") if len(names) == 1 else "dense"
        )
    return value if names <= type_tests.SEQUENCES | type_tests.MAPPINGS else UNKNOWN
