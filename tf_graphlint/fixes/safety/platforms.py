"""Whether the new code compiles where XLA may run. `engine` tries a fix on each release of the target."""

from __future__ import annotations

import string
from collections.abc import Iterator
from itertools import pairwise

from tf_graphlint.analysis.values.queries import dtype_of, leaves, pending_of
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.text.templates import Code
from tf_graphlint.knowledge import xla
from tf_graphlint.knowledge.names import canonical


def doubts(change: Change) -> Iterator[str]:
    if not devices.may_be_compiled(change.traced):
        return
    values = (leaf for fact in change.traced for operand in fact.operands for leaf in leaves(operand.value))
    has_strings = any(pending_of(value) and dtype_of(value) == "string" for value in values)
    ops = (op for rewrite in change.rewrites for op in _ops_in(rewrite.code))
    if has_strings or any(map(xla.may_lack_kernel, ops)):
        yield devices.NEEDS_NO_XLA


def _ops_in(new: Code) -> Iterator[str]:
    for (_, field, _, _), (text, *_) in pairwise(string.Formatter().parse(new.template)):
        if field == "tf":
            yield canonical("tf" + text.partition("(")[0])
    for part in new.parts:
        if isinstance(part, Code):
            yield from _ops_in(part)
