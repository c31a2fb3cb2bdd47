"""TFG504: TensorFlow Addons is used with a TensorFlow that it does not support."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.checks.problem import Problem, checks_calls
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import addons

RULE = declare(
    "TFG504",
    "addons-retired",
    "TensorFlow Addons is used with a TensorFlow that it does not support",
    default=False,
)


@checks_calls(RULE, "tfa.")
def check(call: Call) -> Problem | None:
    if call.platform.versions[0] < (2, 16):
        return None
    return Problem(
        "TensorFlow Addons does not support TensorFlow 2.16 or later",
        "use the Keras layer or TensorFlow op that replaces it, or pin TensorFlow 2.15",
        consequence="importing it fails with Keras 3",
        site=call.site.callee,
        cause=None if call.callee in addons.WARPS else call.site.source.path,
        by_version=True,
    )
