"""What gives an eager caller the host value that it got before, now that a function returns a tensor."""

from __future__ import annotations

from tf_graphlint.analysis.values.immutable import Array, Union, Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import dtype_of, python_type, replaced_kind, shape_of

_ARRAY = "{np}.array({0})"
_BY_KIND = {
    "int": "int({0})",
    "float": "float({0})",
    "bool": "bool({0})",
    "str": "{tf}.convert_to_tensor({0}).numpy().decode()",
    "bytes": "{tf}.convert_to_tensor({0}).numpy()",
}


def back_to_host(eager: list[Value], traced: list[Value]) -> str | None:
    """A template around the call, by its own results or else by what a trace's tensors replace."""
    if any(isinstance(each, Union) and len(set(map(_template, each.members)) - {None}) > 1 for each in eager):
        return None
    for results in (eager, traced):
        templates = set(map(_template, results))
        if len(templates) == 1 and None not in templates:
            return templates.pop()
    return None


def _template(result: Value) -> str | None:
    if isinstance(result, Sequence):
        are_arrays = result.items and all(_template(item) == _ARRAY for item in result.items)
        return "{tf}.nest.map_structure({np}.array, {0})" if are_arrays else None
    kind = "array" if isinstance(result, Array) else python_type(result) or replaced_kind(result)
    if kind == "array" and dtype_of(result) != "string":
        # A NumPy function gives a scalar, and not an array of rank 0.
        return _ARRAY if isinstance(shape := shape_of(result), tuple) and shape else _ARRAY + "[()]"
    # One branch may give a number, and the other an array.
    return _BY_KIND.get(kind or "") if shape_of(result) == () or python_type(result) else None
