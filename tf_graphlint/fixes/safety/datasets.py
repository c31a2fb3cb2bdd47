"""The dtypes of a dataset's elements, which other code may spell out."""

from __future__ import annotations

from tf_graphlint.analysis.values.queries import dtype_of, leaves, replaced_kind
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.fact_index import is_returned
from tf_graphlint.fixes.safety.change import Change


def check(change: Change) -> None:
    """Raises `NoFix` where a Python `int`, which a dataset took as int32, would reach such code as int64."""
    uses = filter(is_returned, change.index.unit.log.uses.of([*change.sites, *change.bridged]))
    elements = (use for use in uses if use.context.trace and use.context.trace.kind == "dataset")
    values = (leaf for use in elements for operand in use.operands for leaf in leaves(operand.value))
    found = {dtype_of(value) for value in values if replaced_kind(value) == "int"}
    is_wider = "int64" in found or (found and change.bridged and "tf.int64" in change.new_names)
    if is_wider and (user := change.index.user_of_element_dtypes):
        raise NoFix("the dataset would get int64 for a Python `int`, where this may need int32", user)
