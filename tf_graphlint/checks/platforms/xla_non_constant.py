"""TFG506: XLA needs a constant, and gets what is only known when the function runs."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import NONE, Tensor
from tf_graphlint.analysis.values.queries import definite, leaves
from tf_graphlint.checks.problem import Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import xla

RULE = declare("TFG506", "xla-non-constant", "XLA needs a constant, and gets a random or changing value")


@checks_calls(RULE, xla.CONSTANTS)
def check(call: Call) -> Problem | None:
    if not call.context.may_be_compiled:
        return None
    needed = [*call.arguments.among(xla.CONSTANTS[call.callee])]
    advice = "give it a fixed size, and mask or slice the result"
    width = xla.SIZED_BY_DATA.get(call.callee)
    if width and call.arguments.get(width.position, width.name) in (None, NONE):
        needed += call.arguments.among(width.data)
        advice = f"pass a constant `{width.name}`"
    for name, operand in needed:
        tensors = (definite(leaf) for leaf in leaves(operand.value))
        if source := next(
            (t.not_constant for t in tensors if isinstance(t, Tensor) and t.not_constant), None
        ):
            return Problem(
                f"XLA needs `{name}` of {call.quoted} while compiling, but it depends on {source.text}",
                "use a constant axis" if name == "axis" else advice,
                "InvalidArgumentError",
                "compiling raises `InvalidArgumentError`",
                notes=(("the value is first known when this runs", source.site),),
                cause=source.site,
                needs_xla=True,
                by_version=call.context.compiled_on_gpu,
            )
    return None
