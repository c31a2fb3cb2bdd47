"""TFG508: an exported model returns what a signature cannot hold."""

from __future__ import annotations

from tf_graphlint.analysis.facts import ExportedResult
from tf_graphlint.analysis.values.immutable import NONE, Value
from tf_graphlint.analysis.values.objects import Mapping, Sequence
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG508", "signature-output", "An exported model returns what a signature cannot hold")


def _parts(value: Value) -> list[Value]:
    if isinstance(value, Sequence):
        return value.items or []
    return list(value.entries.values()) if isinstance(value, Mapping) else []


@checks(RULE, ExportedResult)
def check(fact: ExportedResult) -> Problem | None:
    parts = _parts(fact.result)
    if NONE in parts:
        what = "`None`"
    elif not fact.is_flattened and any(isinstance(part, (Sequence, Mapping)) for part in parts):
        what = "a list or a dictionary"
    else:
        return None
    return Problem(
        f"the model returns {what} among its outputs, where a signature takes only tensors",
        "return one tensor, or a flat list or dictionary of tensors",
        "ValueError",
        "exporting raises `ValueError`",
    )
