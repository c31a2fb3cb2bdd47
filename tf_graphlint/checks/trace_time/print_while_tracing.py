"""TFG405: `print` is given a symbolic tensor."""

from __future__ import annotations

import re

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.context import Feature
from tf_graphlint.analysis.values.immutable import UNKNOWN
from tf_graphlint.analysis.values.queries import dtype_of, pending_of, shape_of
from tf_graphlint.checks.operands import kind_of
from tf_graphlint.checks.problem import Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.findings import Level

RULE = declare("TFG405", "print-while-tracing", "`print` is given a symbolic tensor")
_WATCHES_TRACING = re.compile(r"""\.shape\s*[,)}]|["'][^"']*\b(?:re-?)?trac(?:ing|ed)\b""", re.IGNORECASE)


@checks_calls(RULE, "builtins.print")
def check(call: Call) -> Problem | None:
    if not call.context.traced or call.context.converts(Feature.BUILTIN_FUNCTIONS):
        return None
    tensor = call.first_tensor(call.arguments.positional)
    if tensor is None or kind_of(tensor) == "assumed_nest":
        return None
    if _WATCHES_TRACING.search(call.site.text):
        return None
    pending, shape = pending_of(tensor.value), shape_of(tensor.value)
    # The description of a tensor shows its sizes and dtype, which is what a print of data is for.
    is_in_pipeline = call.context.trace is not None and call.context.trace.kind == "dataset"
    is_in_step = call.context.chain is not None and call.context.chain.length == 1
    is_data = is_in_pipeline or dtype_of(tensor.value) == "string"
    wants_value = pending or ((shape == () or is_in_step) and not is_data)
    if pending and pending.kind == "str" and all(call.site.holds(site) for site in pending.sites):
        message = (
            "`print` runs once, while tracing, and shows the description of a tensor rather than its value"
        )
        tensor = Operand(UNKNOWN)
    else:
        message = f"`print` runs once, while tracing, and cannot show the value of {tensor.quoted}"
    return Problem(
        message,
        "use `tf.print`",
        consequence="later calls print nothing",
        culprit=tensor,
        site=call.site.callee,
        level=Level.WARNING if wants_value else Level.UNSURE,
    )
