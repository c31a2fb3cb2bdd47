"""Whether the new code compiles where XLA may run. `engine` tries a fix on each release of the target."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.analysis.values.queries import dtype_of, leaves, pending_of
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.knowledge import xla


def doubts(change: Change) -> Iterator[str]:
    if not devices.may_be_compiled(change.traced):
        return
    values = (leaf for fact in change.traced for operand in fact.operands for leaf in leaves(operand.value))
    has_strings = any(pending_of(value) and dtype_of(value) == "string" for value in values)
    if has_strings or any(map(xla.may_lack_kernel, change.new_names)):
        yield devices.NEEDS_NO_XLA
