"""TFG410: a loop makes a `tf.function` build a new graph on every pass."""

from __future__ import annotations

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.facts import TracedCall
from tf_graphlint.analysis.values.context import Loop
from tf_graphlint.analysis.values.immutable import NONE, Bound, Host
from tf_graphlint.analysis.values.objects import Function, Wrapper, function_in
from tf_graphlint.analysis.values.queries import created_at, varies_in
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.findings import Level
from tf_graphlint.project.find_root import is_test

RULE = declare("TFG410", "retracing", "A loop makes a `tf.function` build a new graph on every pass")

_FEW_PASSES = 9
"""So few graphs cost little, and may be just what the author wants."""
_CONSEQUENCE = "each call traces again, which is slow and keeps every graph in memory"
_ADVICE_FOR_SHAPES = (
    "give the function an `input_signature` with `None` for that axis, or `reduce_retracing=True`"
)


def _is_made_anew(wrapper: Wrapper, function: Function, loop: Loop) -> bool:
    """The same Python function is wrapped again on each pass. A new closure may need its own graph."""
    wrapped = wrapper.function
    if wrapper.created_at < loop.created_at or wrapper.site.source is not loop.site.source:
        return False
    if wrapper.python_branch_start > loop.created_at:
        # A condition inside the loop may let only the first pass wrap it.
        return False
    if isinstance(wrapped, Bound):
        return created_at(wrapped.receiver, loop.created_at) < loop.created_at
    if loop.site.holds(function.site):
        return not syntax.names_read(function.node) & syntax.names_assigned(loop.site.node)
    return function.created_at < loop.created_at and wrapped is function and loop.site.holds(wrapper.site)


def _is_in_test(call: TracedCall) -> bool:
    """Training scripts are named `test_….py` too."""
    source = call.site.source
    return is_test(source.path) and any(word in source.text for word in ("TestCase", "pytest"))


@checks(RULE, TracedCall)
def check(call: TracedCall) -> Problem | None:
    loop, function = call.context.loop, function_in(call.wrapper)
    # A test's few small graphs cost nothing, and it may mean to try each value.
    if function is None or _is_in_test(call):
        return None
    if loop is None and call.renewed:
        return Problem(
            f"{call.renewed.quoted} is a new model on each call, so `{function.name}` retraces",
            "make the model once and keep it, or run the function eagerly",
            consequence=_CONSEQUENCE,
            site=call.renewed.site,
            notes=(("the function is made here", call.wrapper.site),),
            level=Level.WARNING,
        )
    if loop is None:
        return Problem(
            f"`{function.name}` is wrapped in a new `tf.function` on every call of the method, and runs once",
            "make it a decorated method, or wrap it once in `__init__`",
            consequence=_CONSEQUENCE,
            site=call.wrapper.site,
            notes=(("it is called here", call.site),),
            level=Level.WARNING,
        )
    if not _is_made_anew(call.wrapper, function, loop):
        return _check_arguments(call, function, loop)
    return Problem(
        f"`{function.name}` is wrapped in a new `tf.function` on every pass of a loop",
        "wrap it once, before the loop",
        consequence=_CONSEQUENCE,
        site=call.wrapper.site,
        notes=(("this loop calls it", loop.site), ("it is called here", call.site)),
    )


def _check_arguments(call: TracedCall, function: Function, loop: Loop) -> Problem | None:
    options = call.wrapper.options
    if options.get(1, "input_signature") not in (None, NONE) or call.wrapper.created_at > loop.created_at:
        return None
    if call.renewed:
        return Problem(
            f"{call.renewed.quoted} is a new object on each pass, so `{function.name}` retraces",
            "make it once, before the loop",
            consequence=_CONSEQUENCE,
            site=call.renewed.site,
            notes=(("this loop calls it", loop.site), ("the function is made here", call.wrapper.site)),
            level=Level.WARNING,
        )
    relaxes = options.get(4, "reduce_retracing", "experimental_relax_shapes") is not None
    for name, operand in call.arguments.items():
        if varies_in(operand.value) is not loop:
            continue
        is_number = isinstance(operand.value, Host)
        if is_number and not parameter_guesses.is_used_as_python(function, name):
            change, advice = "is a new Python number", "pass it as a tensor"
        elif not is_number and not relaxes:
            change, advice = "has another shape", _ADVICE_FOR_SHAPES
        else:
            continue
        return Problem(
            f"{operand.quoted} {change} on each pass, so `{function.name}` retraces",
            advice,
            consequence=_CONSEQUENCE,
            site=operand.site,
            notes=(("this loop calls it", loop.site), ("the function is made here", call.wrapper.site)),
            level=Level.WARNING if loop.passes and loop.passes <= _FEW_PASSES else Level.ERROR,
        )
    return None
