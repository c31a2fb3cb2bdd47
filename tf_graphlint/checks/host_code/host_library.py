"""TFG104: a library that computes in Python is given a symbolic tensor."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values import Tensor
from tf_graphlint.checks.problem import Problem, checks, described
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import host_libraries

RULE = declare("TFG104", "host-library", "A library that computes in Python is given a symbolic tensor")


@checks(RULE, Call)
def check(call: Call) -> Problem | None:
    library = host_libraries.library_named(call.callee) if call.callee else None
    if library is None or not host_libraries.reads_arguments(call.callee):
        return None
    tensor = call.first_tensor(call.arguments) if call.stands_in else None
    if tensor:
        return Problem(
            f"{call.quoted} cannot read {described(tensor)}",
            "use TensorFlow ops, or run this part in `tf.numpy_function`",
            "TypeError",
            f"tracing raises an error, since {library.title} needs real values",
            culprit=tensor,
            site=call.site.callee,
        )
    passed = next((o for o in call.arguments.positional if getattr(o.value, "dtype", None) == "string"), None)
    if passed and call.context.bridge == "tf.py_function" and isinstance(passed.value, Tensor):
        return Problem(
            f"{call.quoted} cannot read {passed.quoted}, an eager string tensor",
            "pass `.numpy().decode()` of it",
            consequence="the callback raises an error when the graph runs",
            culprit=passed,
            site=call.site.callee,
        )
    return None
