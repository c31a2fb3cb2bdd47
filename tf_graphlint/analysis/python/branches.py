"""Conditions: `if`, conditional expressions, `and`, `or`, `not` and `assert`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TypeVar

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import EXPRESSIONS, STATEMENTS
from tf_graphlint.analysis.core.frame import Frame, Names
from tf_graphlint.analysis.core.make_tensors import pending_tensor
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import (
    Branches,
    Choice,
    Condition,
    Construct,
    Occurrence,
    UnderTensorCondition,
)
from tf_graphlint.analysis.python import (
    carried_state,
    early_returns,
    guards,
    operators,
    paths,
    repeated_tests,
)
from tf_graphlint.analysis.python.type_tests import truth
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.context import MUTED, Feature
from tf_graphlint.analysis.values.immutable import (
    BOOL,
    NONE,
    SHAPE_GUARD,
    UNKNOWN,
    Const,
    KindGuard,
    NoneDimValue,
    Origin,
    Shape,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.lattice import (
    join,
    join_all,
    join_pending,
    static_or_dynamic,
    value_if_valid,
)
from tf_graphlint.analysis.values.objects import InvalidIfRead, Mapping, Sequence
from tf_graphlint.analysis.values.pending import Pending
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    is_assumed_none,
    pending_of,
    python_type,
    shape_of,
    symbolic,
)

Path = Callable[[], Value | None]
"""Runs a branch. Gives its value, or None if control leaves it some other way."""
Joiner = Callable[[Value, Value], Value]
Outcome = TypeVar("Outcome")


def condition_tensor(frame: Frame, value: Value) -> Tensor | None:
    return symbolic(value, frame.context) if type(value) is Tensor and value.single else None


def _captured_condition(frame: Frame, value: Value) -> Tensor | None:
    """AutoGraph makes a `tf.cond` of an eager tensor too, although Python could read it."""
    is_eager = type(value) is Tensor and value.kind == "dense" and not value.leaked
    return value if isinstance(value, Tensor) and is_eager and frame.context.converted else None


def test(frame: Frame, node: ast.expr, construct: Construct) -> Operand:
    """Evaluates an expression for its truth."""
    if type(node) is ast.BoolOp:
        condition = Operand(_boolean(frame, node, as_test=True), frame.site(node))
    else:
        condition = frame.operand(node)
    if condition_tensor(frame, condition.value):
        frame.record(Condition(frame.at(frame.site(node)), condition, construct))
    return condition


def join_names(left: Names, right: Names, joiner: Joiner = join) -> Names:
    joined = right | left
    for name, value in left.items():
        if right.get(name, value) is not value:
            joined[name] = joiner(value, right[name])
    return joined


def _note_joined_away(unit: Unit, joined: Value, *sides: Value | None) -> None:
    for side in sides:
        if type(side) is Tensor and side.pending and not pending_of(joined):
            unit.log.lose_track(side)


def _as_alternative(unit: Unit, first_start: int, path: Callable[[], Outcome]) -> Outcome:
    """Runs a branch in which the graphs that the branches before it traced do not exist."""
    position = len(unit.baked.alternatives)
    unit.baked.begin_alternative(first_start)
    outcome = path()
    unit.baked.end_alternatives(position)
    return outcome


def either(
    frame: Frame, condition: Operand, then: Path, otherwise: Path, *, needed: bool | None = None
) -> Value | None:
    """Follows the branch that a condition selects, or both. Without the `needed` outcome, the code raises."""
    assert condition.site and isinstance(condition.site.node, ast.expr)
    unit, scope, node = frame.unit, frame.scope, condition.site.node
    # A size that is only taken to be `None` is static for other callers.
    decided = None if is_assumed_none(condition.value) else truth(condition.value)
    if frame.context.traced:
        paths.note_option(frame, condition.site, decided)
    tensor = condition_tensor(frame, condition.value) or _captured_condition(frame, condition.value)
    if decided is None and not tensor:
        decided = repeated_tests.earlier_outcome(frame, node)
    if decided is not None:
        return then() if decided else otherwise()
    saved = unit.timeline.branch_start, unit.timeline.python_branch_start, frame.tensor_branch
    ways_out = len(frame.returns) + len(frame.exits)
    if tensor and frame.context.converted:
        frame.tensor_branch = (condition, unit.timeline.python_branch_start)
    elif not tensor and not paths.tests_mode(node):
        start = unit.timeline.python_branch_start = tick()
        if (trace := frame.context.trace) and carried_state.is_steady(frame, trace, node):
            trace.steady[start] = saved[1]
    choice = None
    if tensor and (frame.context.converted is False or tensor.pending):
        choice = Choice(frame.at(condition.site), {}, frame.returns, len(frame.returns))
        frame.record(choice)
    if condition.value is SHAPE_GUARD:
        frame.tests_fully_defined = unit.has_static_or_dynamic_shape = True
    before, ends, context, guard = scope.names, [], frame.context, condition.value
    first_start, statement, returns_before = tick(), frame.statement, len(frame.returns)
    for outcome, path in ((True, then), (False, otherwise)):
        unit.timeline.branch_start = tick()
        scope.names = before
        narrower = {} if tensor else guards.narrowed(frame, node, outcome)
        scope.names = before | narrower
        is_for_arrays = context.traced and type(guard) is KindGuard and guard.tensor_if != outcome
        frame.context = context.but(caught=context.caught | {MUTED}) if is_for_arrays else context
        if not tensor and outcome != needed:
            frame.context = paths.assuming(frame, condition, outcome)
        elif tensor and outcome and frame.conjunction and frame.conjunction[0] is node:
            # In `flag and x > 0`, a false flag leaves the branch untraced.
            frame.context = frame.conjunction[1]
        value = path() if outcome else _as_alternative(unit, first_start, path)
        if outcome and value is None and len(frame.returns) > returns_before:
            unit.baked.begin_alternative(first_start)
        if not tensor:
            # A tensor condition within one branch says nothing about the other, or about what follows.
            frame.tensor_branch = saved[2]
        if value is not None:
            ends.append((value, scope.names, narrower))
            remaining = frame.context
    frame.context = remaining if len(ends) == 1 else context
    # After an early return, the rest of the function is the other branch.
    if len(frame.returns) + len(frame.exits) == ways_out:
        unit.timeline.branch_start, unit.timeline.python_branch_start, frame.tensor_branch = saved
    if len(ends) < 2:
        scope.names = ends[0][1] if ends else before
        return ends[0][0] if ends else None
    (first, left, left_narrower), (second, right, right_narrower) = ends
    for name in left_narrower.keys() | right_narrower.keys():
        old = before[name]
        is_kept = left[name] is left_narrower.get(name, old) and right[name] is right_narrower.get(name, old)
        if is_kept or _is_only_tested(old, name, statement):
            left[name] = right[name] = old
    if choice:
        changed = (name for name in left | right if left.get(name) is not right.get(name))
        choice.outcomes = {"": (first, second)} | {n: (left.get(n), right.get(n)) for n in changed}
    joiner = (
        _tensor_joiner(tensor, condition, fails=frame.context.converted is False)
        if tensor
        else static_or_dynamic
        if condition.value is SHAPE_GUARD
        else _for_tensors(guard)
        if context.traced and type(guard) is KindGuard
        else join
    )
    scope.names = join_names(left, right, joiner)
    for name, joined in scope.names.items():
        if left.get(name) is not right.get(name) and not isinstance(joined, (Tensor, Sequence, Mapping)):
            _note_joined_away(unit, joined, left.get(name), right.get(name))
    if tensor and frame.context.converted and frame.function:
        _invalidate_mismatches(frame, condition, left, right)
        _invalidate_filled_lists(frame, condition, statement, first_start)
        if first is not second:
            frame.record(Branches(frame.at(condition.site), "if", first, second, condition.value))
    return joiner(first, second)


def _is_only_tested(value: Value, name: str, statement: ast.stmt | None) -> bool:
    """A nest that one branch has found to be a list, and the other a tensor, is still that nest."""
    is_nest = isinstance(value, Tensor) and not value.single
    return is_nest and isinstance(statement, ast.If) and name not in syntax.names_assigned(statement)


def _for_tensors(guard: KindGuard) -> Joiner:
    """Code for tensors or arrays is traced with tensors, so a size that they lack stays missing."""

    def joiner(left: Value, right: Value) -> Value:
        own, other = (left, right) if guard.tensor_if else (right, left)
        return own if type(own) is NoneDimValue and python_type(other) == "int" else join(left, right)

    return joiner


def _tensor_joiner(tensor: Tensor, condition: Operand, *, fails: bool) -> Joiner:
    """What differs between the branches of a tensor condition comes out of `tf.cond` as a tensor."""

    def lifted(value: Value) -> Value:
        value = value_if_valid(value)
        if isinstance(value, Tensor):
            return (
                value
                if value.symbolic
                else value.but(symbolic=True, kind="dense" if value.single else value.kind)
            )
        if python_type(value) not in ("bool", "int", "float", "str") or not condition.site:
            return value
        origin = Origin(
            "this condition on a tensor, whose branches give tensors",
            condition.site,
            follows_fault=fails,
            was_python=True,
        )
        pending = tensor.pending and Pending(
            python_type(value) or "object", tensor.pending.source_sites, True
        )
        return Tensor(
            True, dtype_of(value), shape_of(value), pending=pending, doubt=tensor.doubt, origin=origin
        )

    def joiner(left: Value, right: Value) -> Value:
        if left == right:
            return left
        left, right = lifted(left), lifted(right)
        joined = join(left, right)
        if isinstance(left, Tensor) and isinstance(right, Tensor) and isinstance(joined, Tensor):
            loses_rank = None not in (left.rank, right.rank) and left.rank != right.rank
            if loses_rank and condition.site and not (fails or tensor.pending or joined.pending):
                return joined.but(shape=Unranked(condition.site))
        return joined

    return joiner


def _invalidate_mismatches(frame: Frame, condition: Operand, left: Names, right: Names) -> None:
    assert condition.site
    for name, joined in frame.scope.names.items():
        then, otherwise = left.get(name), right.get(name)
        if then is not otherwise:
            sides = (then and value_if_valid(then), otherwise and value_if_valid(otherwise))
            fact = Branches(frame.at(condition.site), name, *sides, condition.value)
            frame.scope.names[name] = InvalidIfRead(value_if_valid(joined), fact)


def _invalidate_filled_lists(
    frame: Frame, condition: Operand, statement: ast.stmt | None, start: int
) -> None:
    trace = frame.context.trace
    if (
        not (trace and trace.changed and isinstance(statement, ast.If))
        or Feature.LISTS in frame.context.features
    ):
        return
    for name, held in frame.scope.names.items():
        if not (
            type(held) is Sequence and held in trace.changed and trace.created_at < held.created_at < start
        ):
            continue
        site, context = trace.changed[held]
        match site.node:
            case ast.Expr(ast.Call(ast.Attribute(attr="append" | "extend"))) if frame.site(statement).holds(
                site
            ):
                fact = UnderTensorCondition(Occurrence(site, context, site.node), "append", condition)
                frame.scope.names[name] = InvalidIfRead(held, fact)


@STATEMENTS.on(ast.If)
def _if(frame: Frame, node: ast.If) -> bool:
    def block(body: list[ast.stmt]) -> Value | None:
        goes_on = frame.run(body)
        frame.statement = node
        return NONE if goes_on else None

    condition = test(frame, node.test, "if")
    raises = [bool(body) and type(body[-1]) is ast.Raise for body in (node.body, node.orelse)]
    needed = raises[1] if any(raises) else None
    end = either(frame, condition, lambda: block(node.body), lambda: block(node.orelse), needed=needed)
    is_in_graph = frame.context.converted and condition_tensor(frame, condition.value)
    if is_in_graph and frame.function and node in early_returns.unmatched(frame.function.node):
        frame.record(Branches(frame.at(frame.site(node.test)), "nested return", None, None, condition.value))
    return end is not None


@EXPRESSIONS.on(ast.IfExp)
def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    condition = test(frame, node.test, "if")
    return (
        either(frame, condition, lambda: frame.evaluate(node.body), lambda: frame.evaluate(node.orelse))
        or UNKNOWN
    )


@EXPRESSIONS.on(ast.BoolOp)
def _boolean_value(frame: Frame, node: ast.BoolOp) -> Value:
    return _boolean(frame, node, as_test=False)


def _boolean(frame: Frame, node: ast.BoolOp, *, as_test: bool) -> Value:
    site, goes_on_if = frame.site(node), isinstance(node.op, ast.And)
    unit, scope = frame.unit, frame.scope
    saved = unit.timeline.branch_start, unit.timeline.python_branch_start
    context = frame.context
    hidden: Names = {}
    possible: list[Value] = []
    tensors: list[Tensor] = []
    value: Value = UNKNOWN
    for part in node.values:
        value = (
            _boolean(frame, part, as_test=True)
            if isinstance(part, ast.BoolOp) and as_test
            else frame.evaluate(part)
        )
        tensor, decided = condition_tensor(frame, value), truth(value)
        if decided is None and not tensor and repeated_tests.earlier_outcome(frame, part) == (not goes_on_if):
            break
        if part is node.values[-1] or decided == (not goes_on_if):
            break
        if tensor:
            tensors.append(tensor)
            operand = Operand(tensor, frame.site(part))
            frame.record(Condition(frame.at(site), operand, "and" if goes_on_if else "or"))
        elif decided is None:
            possible.append(value if goes_on_if else definite(value))
            unit.timeline.branch_start = unit.timeline.python_branch_start = tick()
            narrower = guards.narrowed(frame, part, goes_on_if)
            hidden = {name: scope.names[name] for name in narrower} | hidden
            scope.names.update(narrower)
            frame.context = paths.assuming(frame, Operand(value, frame.site(part)), goes_on_if)
    frame.conjunction = (node, frame.context) if goes_on_if else None
    frame.context = context
    scope.names.update(hidden)
    unit.timeline.branch_start, unit.timeline.python_branch_start = saved
    if tensors:
        pending = join_pending(*(tensor.pending for tensor in tensors))
        result = tensors[0].but(pending=pending, static_value=False)
        return result if frame.context.converted else pending_tensor(frame.at(site), "bool", tensors)
    if as_test and (truth(value) == (not goes_on_if) or condition_tensor(frame, value)):
        return value
    if kinds := {part for part in (*possible, value) if isinstance(part, KindGuard)}:
        return kinds.pop() if len(kinds) == 1 else BOOL
    if as_test and SHAPE_GUARD in possible:
        return BOOL
    return join_all([*possible, value])


@EXPRESSIONS.on(ast.UnaryOp)
def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    if not isinstance(node.op, ast.Not):
        return operators.unary(frame, node)
    operand = frame.operand(node.operand)
    if tensor := condition_tensor(frame, operand.value):
        at = frame.at(frame.site(node))
        frame.record(Condition(at, operand, "not"))
        return tensor if frame.context.converted else pending_tensor(at, "bool", [tensor])
    if isinstance(operand.value, KindGuard):
        return KindGuard(not operand.value.tensor_if)
    decided = truth(operand.value)
    return SHAPE_GUARD if operand.value is SHAPE_GUARD else BOOL if decided is None else Const(not decided)


@STATEMENTS.on(ast.Assert)
def _assert(frame: Frame, node: ast.Assert) -> bool:
    condition = test(frame, node.test, "assert")
    if truth(condition.value) is None and not condition_tensor(frame, condition.value):
        narrower = guards.narrowed(frame, node.test, True)
        frame.scope.names.update({name: value for name, value in narrower.items() if value is not UNKNOWN})
    elif condition.value == Const(False):
        # This code has been run, so the values that it refuses are not what they seemed.
        for name in syntax.names_read(node.test) & frame.scope.names.keys():
            if isinstance(frame.scope.names[name], NoneDimValue | Shape | Sequence | Tensor):
                frame.scope.names[name] = UNKNOWN
    return not isinstance(node.test, ast.Constant) or condition.value != Const(False)


def any_of(frame: Frame, alternatives: list[Callable[[], bool]]) -> bool:
    """Follows alternatives between which Python chooses in a way that is not known."""
    unit, scope = frame.unit, frame.scope
    saved, before, ends = (unit.timeline.branch_start, unit.timeline.python_branch_start), scope.names, None
    first_start = tick()
    for path in alternatives:
        unit.timeline.branch_start = unit.timeline.python_branch_start = tick()
        scope.names = dict(before)
        if _as_alternative(unit, first_start, path):
            ends = scope.names if ends is None else join_names(ends, scope.names)
    unit.timeline.branch_start, unit.timeline.python_branch_start = saved
    scope.names = ends or before
    return ends is not None
