"""What a call of a host function gives, by its row."""

from __future__ import annotations

from dataclasses import replace

from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import host_array
from tf_graphlint.analysis.models.host.numpy_dtypes import result_element
from tf_graphlint.analysis.shapes import numpy_rules, tf_rules  # noqa: F401
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import (
    FALSE,
    NONE,
    TEXT,
    Array,
    External,
    Host,
    StaticShape,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import dtype_named, tuple_of
from tf_graphlint.knowledge import dtypes
from tf_graphlint.knowledge.host_row import HostFunction
from tf_graphlint.knowledge.names import words

# With one of these, a result has another dtype or another shape than its row gives.
_RETYPING = words("out output as_gray pilmode full return_indices return_distances")
_RESHAPING = words("output_shape as_gray full return_indices returned visualize feature_vector retstep shape")
_TEXT_OR_BYTES = Union(frozenset({TEXT, Host("bytes")}))


def _as_array(value: Value) -> Value:
    return value.holds or value if isinstance(value, External) else value


def _led_by_subject(row: HostFunction, arguments: Arguments, named: dict[str, Operand]) -> Arguments:
    """The rules look at the first argument."""
    subject = row.subject or next(iter(row.positional), "")
    if subject not in named or (arguments.positional and not row.subject):
        return arguments
    others = {name: operand for name, operand in arguments.keywords.items() if name != subject}
    return Arguments([named[subject]], others, arguments.more, arguments.more_keywords)


def describe(row: HostFunction, arguments: Arguments, site: Site) -> tuple[Element, StaticShape]:
    if any(type(value) is External and value.holds for value, _ in arguments):
        arguments = arguments.mapped(_as_array)
    named = row.bind(arguments.positional, arguments.keywords)
    given = {name for name, (value, _) in named.items() if value not in (NONE, FALSE)}
    arguments = _led_by_subject(row, arguments, named)
    if "dtype" in given:
        element = Element(dtype_named(named["dtype"].value))
    elif not given.isdisjoint(_RETYPING) or (arguments.more_keywords and "dtype" in row.defaults):
        element = Element()
    else:
        element = result_element(row.dtype, arguments)
    if isinstance(row.shape, int):
        shape: StaticShape = (None,) * row.shape
    else:
        shape = tf_rules.result_shape(row.shape, arguments, site)
    reads_size = row.shape in ("leading_sizes", "given", "reshape")
    return element, shape if reads_size or given.isdisjoint(_RESHAPING) else None


def on_host(call: Invocation, name: str, row: HostFunction, arguments: Arguments) -> Value:
    """The result where the call gets real values."""
    if row.parts:
        parts = [on_host(call, name, replace(part, signature=row.signature), arguments) for part in row.parts]
        return tuple_of(*parts) if parts[1:] else Sequence("tuple", None, parts[0])
    if row.kind == "list":
        item: Value = Host(dtypes.python_type_of(row.dtype) or "str")
        for _ in range(row.shape if isinstance(row.shape, int) else 1):
            item = Sequence("list", None, item)
        return item
    if row.kind == "object" and row.dtype == "string":
        return _TEXT_OR_BYTES
    if row.kind == "object":
        holds = array_of(call, row, arguments) if row.dtype or row.usual else None
        return External(f"{row.makes or name}()", call.keras, holds)
    if row.kind == "array" or (row.shape == "score" and describe(row, arguments, call.site)[1] != ()):
        return array_of(call, row, arguments)
    return Host(row.kind)


def resize_in_place(call: Invocation, array: Array, shape: StaticShape) -> Value:
    """Every name that holds the array, or a picture of it, sees the new shape."""
    resized = replace(array, shape=shape)
    call.unit.calls.forbid_memo()
    for scope in (*call.unit.calls.scopes, call.frame.scope):
        for name, value in scope.names.items():
            if _as_array(value) is array:
                scope.names[name] = replace(value, holds=resized) if isinstance(value, External) else resized
    return NONE


def array_of(call: Invocation, row: HostFunction, arguments: Arguments) -> Array:
    element, shape = describe(row, arguments, call.site)
    if row.usual and call.unit.guesses_dtypes and not element.dtype:
        element, _ = describe(replace(row, dtype=row.usual), arguments, call.site)
    return host_array(call.unit.guesses_dtypes, element, shape, call.site)
