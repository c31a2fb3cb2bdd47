"""TFG107: the description of a symbolic tensor is used in place of its value."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Escape, Fact, Formatting, Operation, Subscript
from tf_graphlint.analysis.values.queries import pending_of
from tf_graphlint.checks.operands import as_subject
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import host_libraries

RULE = declare(
    "TFG107", "tensor-as-text", "The description of a symbolic tensor is used in place of its value"
)


def _takes_as_data(use: Fact) -> bool:
    """Names, logs and error messages may describe a tensor on purpose."""
    if isinstance(use, Operation):
        return use.operator in (ast.In, ast.NotIn, ast.Eq, ast.NotEq)
    if isinstance(use, Escape):
        return use.construct == "returned"
    if not isinstance(use, Call):
        return isinstance(use, Subscript)
    if use.callee.startswith("tensor."):
        return use.method != "format"
    is_positional = any(pending_of(operand.value) for operand in use.arguments.positional)
    reads_text = use.callee.startswith(("tf.io.", "tf.strings.", "tf.print", "np.load"))
    return is_positional and (reads_text or host_libraries.reads_arguments(use.callee))


@checks(RULE, Formatting)
def check(formatting: Formatting) -> Problem | None:
    tensor = formatting.tensor(formatting.subject)
    if tensor is None or tensor.kind in ("assumed_nest", "keras") or formatting.construct != "text":
        return None
    use = next(filter(_takes_as_data, formatting.uses), None)
    if use is None:
        return None
    return Problem(
        f"{as_subject(formatting.subject)} is turned into text, which describes it but lacks its value",
        "use `tf.strings` ops on the tensor, or pass it to `tf.print` as it is",
        consequence='gives a text such as `Tensor("args_0:0", shape=(), ...)`',
        culprit=formatting.subject,
        notes=() if use.site.holds(formatting.site) else (("the text is used here", use.site),),
    )
