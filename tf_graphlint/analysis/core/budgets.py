"""Whether a call is followed. Where a budget keeps traced code from being checked, the unit says so."""

from __future__ import annotations

import sys

from tf_graphlint.analysis.core import allowance, parameter_guesses
from tf_graphlint.analysis.core.frame import Invocation, Names
from tf_graphlint.analysis.core.parameter_guesses import Resolver
from tf_graphlint.analysis.core.unit_parts import DEEPEST_CALL, SPENT, Running
from tf_graphlint.analysis.facts import Obstacle, UnderTensorCondition
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Tensor
from tf_graphlint.analysis.values.lattice import fingerprint
from tf_graphlint.analysis.values.objects import Function, Instance, Mapping, Sequence, function_in
from tf_graphlint.analysis.values.queries import definite, python_type
from tf_graphlint.source.limits import RECURSION_LIMIT

# So few calls fit on Python's stack, however deeply their code is nested.
_ALWAYS_FITS = 8
# In statements run. It leaves most of the budget to the code that follows.
_RECURSION_BUDGET = 600


def obstacle_to(
    call: Invocation, function: Function, names: Names, context: Context, resolve: Resolver
) -> Obstacle | None:
    """None if the call may be followed."""
    unit = call.unit

    def cut(reason: str) -> str:
        text = f"`{function.name}` was not followed: {reason}"
        if context.traced or allowance.may_start_trace(function, names):
            unit.budget.note_cut(call.site.callee, context, text)
        return text

    if not allowance.is_worth_following(unit, function, names, context):
        if not (context.traced and _exceeds_contract(function, names, resolve)):
            return Obstacle.ALLOWANCE
        if unit.budget.foreign_steps > unit.budget.allowance * allowance.RESERVE:
            cut(Obstacle.ALLOWANCE.value)
            return Obstacle.ALLOWANCE
    running = [each for each in unit.calls.stack if each.function.node is function.node]
    if running and context.traced:
        running = [each for each in running if not _runs_other_code(each, function, names)]
    if running:
        _note_endless_recursion(call, running[-1].parameters, names)
    if len(running) > 1:
        if not (context.traced and _shows_more(running, names)):
            return Obstacle.RECURSION
        # While Python decides every branch, the recursion is followed to its end.
        if (
            unit.timeline.python_branch_start > running[0].started
            or unit.budget.steps - running[0].steps > _RECURSION_BUDGET
        ):
            cut(Obstacle.RECURSION.value)
            return Obstacle.RECURSION
    if unit.budget.exhausted:
        unit.budget.truncated.setdefault(call.site.callee, cut(SPENT))
        return Obstacle.BUDGET
    if len(unit.calls.stack) >= DEEPEST_CALL or (
        len(unit.calls.stack) > _ALWAYS_FITS and _is_stack_half_full()
    ):
        unit.calls.recording.is_too_deep = True
        unit.budget.truncated.setdefault(call.site.callee, cut(f"calls are {len(unit.calls.stack)} deep"))
        return Obstacle.DEPTH
    return None


def _exceeds_contract(function: Function, names: Names, resolve: Resolver) -> bool:
    """Whether a layer gets a tensor that its own unit, which traces it by contract, does not assume."""
    return any(
        isinstance(tensor := definite(value), Tensor)
        and tensor.symbolic
        and parameter_guesses.assumed(function, name, resolve, is_first=position == 1) is UNKNOWN
        and parameter_guesses.is_read(function, name)
        for position, (name, value) in enumerate(names.items())
    )


def _is_stack_half_full() -> bool:
    try:
        sys._getframe(RECURSION_LIMIT // 2)
    except ValueError:
        return False
    return True


def _runs_other_code(outer: Running, function: Function, names: Names) -> bool:
    """One decorator round two functions, or one method of two nested layers, is no recursion."""
    pairs = [(outer.function, function), *((outer.parameters[name], value) for name, value in names.items())]
    codes = ((function_in(old) or old, function_in(new) or new) for old, new in pairs)
    # What the outer call made itself could go on without end.
    return any(
        isinstance(new, (Function, Instance)) and new is not old and new.created_at < outer.started
        for old, new in codes
    )


def _shows_more(running: list[Running], names: Names) -> bool:
    """Whether a recursive call gets a known Python value that no call above it has had."""
    known = {
        name: fingerprint(value)
        for name, value in names.items()
        if isinstance(value, Const) or (isinstance(value, Sequence) and value.items is not None)
    }
    return all(
        any(fingerprint(each.parameters[name]) != value for name, value in known.items()) for each in running
    )


def _note_endless_recursion(call: Invocation, outer: Names, inner: Names) -> None:
    branch = call.frame.tensor_branch
    if branch and branch[1] == call.unit.timeline.python_branch_start and not _may_count_down(outer, inner):
        call.frame.record(UnderTensorCondition(call.at, "recursion", branch[0]))


def _may_count_down(outer: Names, inner: Names) -> bool:
    """Whether a Python argument may differ in a recursive call, and so bring the recursion to an end."""
    return any(
        value is UNKNOWN
        or isinstance(value, (Sequence, Mapping))
        or (isinstance(value, (Instance, Function)) and outer[name] is not value)
        or (python_type(value) and outer[name] != value)
        for name, value in inner.items()
    )
