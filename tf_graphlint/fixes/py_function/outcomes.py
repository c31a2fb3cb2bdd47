"""The dtype and shape of a callback's result, and which of its inputs they follow.

The callback runs again with one input changed. What changes with it is declared in terms of that input, so
that the bridge stays right for callers that were not seen, and when a constant is edited.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN, Array, Const, External, Tensor, Value
from tf_graphlint.analysis.values.lattice import join_shapes
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import (
    dtype_of,
    integer,
    items_of,
    leaves,
    members_of,
    python_type,
    replaced_kind,
    shape_of,
)
from tf_graphlint.fixes.py_function.callback import Callback, Source, tuple_items
from tf_graphlint.fixes.py_function.classify import Roles
from tf_graphlint.fixes.py_function.inputs import Inputs
from tf_graphlint.fixes.py_function.spans import HostSpan
from tf_graphlint.fixes.scopes import def_use
from tf_graphlint.knowledge import dtypes

Sizes = tuple[int | None, ...]

# No real size is likely to be one of these, so a result that has one took it from the changed input.
_MARK = 1009
_MOST_CHANNELS = 4


class Place(NamedTuple):
    source: Source
    position: int | None = None
    """In the tuple that the span returns."""


@dataclass(frozen=True, slots=True)
class Outcome:
    dtype: str | None
    assumed: bool
    """Whether the dtype is only the usual one."""
    is_python: bool
    """Python's numbers and lists of them, which adapt to what they meet."""
    is_picture: bool
    is_several: bool
    """Whether it holds values that need not make one tensor."""
    may_lose_axes: bool
    """Whether it is a list of lists that may be empty, and then has only one axis."""
    typed_like: Site | None
    """An input of the bridge with the same dtype."""
    shaped_like: Site | None = None
    shape: tuple[int | Site | None, ...] | None = None
    """The sizes that the code fixes, each as a number or as the name that holds it."""
    seen: Sizes | None = None
    """The sizes for the data at hand."""
    several_channels: Site | None = None
    """An input without whose further channels the result would have another shape."""


class Outcomes:
    def __init__(self, roles: Roles, span: HostSpan, inputs: Inputs) -> None:
        self._roles, self._span, self._inputs = roles, span, inputs
        self._callback = Callback(roles, span, inputs)
        self._runs: dict[tuple[str, Value] | bool, dict[Source, Value]] = {}

    def returned(self) -> list[Place]:
        value = self._value(Place(None))
        # A bridge gives a plain tuple, which would lack the fields of a named one.
        items = None if isinstance(value, Sequence) and value.fields else tuple_items(value)
        return [Place(None, position) for position in range(len(items))] if items else [Place(None)]

    def of(self, place: Place) -> Outcome:
        value = self._value(place)
        certain = _dtype(value)
        members = members_of(value)
        outcome = Outcome(
            certain or _dtype(self._value(place, guesses=True), guesses=True),
            assumed=certain is None,
            is_python=all(python_type(leaf) for member in members for leaf in leaves(member)),
            is_picture=any(isinstance(member, External) and member.holds for member in members),
            is_several=tuple_items(value) is not None or _may_be_ragged(value),
            may_lose_axes=any(map(_may_lose_axes, members)),
            typed_like=next(
                (self._inputs.passed[n] for n in self._repeatable if self._follows_dtype(place, n, certain)),
                None,
            ),
        )
        return self._with_shape(outcome, place, _sizes(value))

    def _value(
        self, place: Place, change: tuple[str, Value] | None = None, *, guesses: bool = False
    ) -> Value:
        key = change or guesses
        if key not in self._runs:
            self._runs[key] = self._callback.run(dict([change] if change else []), guesses=guesses)
        value = self._runs[key][place.source]
        if place.position is None:
            return value
        items = tuple_items(value) or []
        return items[place.position] if place.position < len(items) else UNKNOWN

    @cached_property
    def _arrays(self) -> dict[str, Array | Tensor]:
        given = {name: self._callback.given(ast.Name(name, ast.Load())) for name in self._inputs.passed}
        return {name: v for name, v in given.items() if isinstance(v, Array | Tensor) and v.dtype != "string"}

    @cached_property
    def _repeatable(self) -> list[str]:
        """The inputs that are dense tensors for every caller, and whose code costs nothing to repeat."""
        return [
            name
            for name, site in self._inputs.passed.items()
            if name in self._arrays
            and getattr(self._arrays[name], "kind", None) not in ("sparse", "ragged")
            and not any(isinstance(part, ast.Call | ast.BinOp) for part in ast.walk(site.node))
            and not self._roles.may_be_python(site)
            and all(replaced_kind(value) in (None, "array") for value in self._roles.values(site))
        ]

    @cached_property
    def _numbers(self) -> dict[str, Site]:
        """The names that hold a known integer when the callback begins."""
        names = sorted((n for n in self._span.nodes if isinstance(n, ast.Name)), key=def_use.start_of)
        found = {name.id: name for name in names if name.id not in self._span.changed}
        return {k: self._span.home.at(n) for k, n in found.items() if integer(self._callback.given(n))}

    def _follows_dtype(self, place: Place, name: str, certain: str | None) -> bool:
        given = self._arrays[name]
        if given.dtype != certain:
            return False
        seen = self._roles.values(self._inputs.passed[name])
        is_floating = bool(seen) and all(isinstance(each, Tensor) and each.floating for each in seen)
        others = ("float32", "float64", *(() if certain or is_floating else ("uint8", "int32")))
        return all(_dtype(self._value(place, (name, replace(given, dtype=each)))) == each for each in others)

    def _with_shape(self, outcome: Outcome, place: Place, seen: Sizes | None) -> Outcome:
        written = {node.value for node in self._span.nodes if isinstance(node, ast.Constant)}
        fixed: list[int | Site | None] = [
            size if size in written or (size or 0) <= _MOST_CHANNELS else None for size in seen or ()
        ]
        for name in self._numbers if any(seen or ()) else ():
            other = _sizes(self._value(place, (name, Const(_MARK)))) or ()
            for axis, (old, new) in enumerate(zip(seen or (), other, strict=False)):
                fixed[axis] = fixed[axis] if old == new else self._numbers[name] if new == _MARK else None
        for name, given in self._arrays.items():
            site, sizes = self._inputs.passed[name], _sizes(given)
            before = (None,) * 3 if sizes is None else sizes
            marked = tuple(1 if size == 1 else _MARK + axis for axis, size in enumerate(before))
            other_sizes = _sizes(self._value(place, (name, replace(given, shape=marked))))
            is_alike = other_sizes == marked != () and seen in (sizes, None) and name in self._repeatable
            if seen is None and other_sizes is not None and (is_alike or sizes is not None):
                lone = (*marked[:-1], 1)
                on_one = _sizes(self._value(place, (name, replace(given, shape=lone))))
                known = tuple(size if size and size < _MARK else None for size in other_sizes)
                channels = site if on_one != lone or not is_alike else None
                shape = known if sizes is not None else None
                like = site if is_alike else None
                return replace(outcome, shaped_like=like, shape=shape, seen=shape, several_channels=channels)
            if is_alike:
                return replace(outcome, shaped_like=site, shape=(None,) * len(marked), seen=seen)
            for axis, (old, new) in enumerate(zip(seen or (), other_sizes or (), strict=False)):
                fixed[axis] = fixed[axis] if old == new else None
        return replace(outcome, shape=None if seen is None else tuple(fixed), seen=seen)


def _may_be_ragged(value: Value) -> bool:
    items = items_of(value) or []
    shapes = [_sizes(each) for each in items if isinstance(each, Array)]
    return len(items) > 1 and (len(set(shapes)) > 1 or any(None in (shape or [None]) for shape in shapes))


def _may_lose_axes(value: Value) -> bool:
    is_list = isinstance(value, Sequence) or python_type(value) == "list"
    return is_list and not all((_sizes(value) or ())[:-1])


def _arrays_in(value: Value) -> list[Value]:
    return [each.holds or each if isinstance(each, External) else each for each in members_of(value)]


def _dtype(value: Value, *, guesses: bool = False) -> str | None:
    found = {dtype_of(each, dtypes.IN_NUMPY) for each in _arrays_in(value)}
    if len(found) > 1:
        return "float32" if guesses and found <= dtypes.FLOATS else None
    return found.pop()


def _sizes(value: Value) -> Sizes | None:
    shape = reduce(join_shapes, map(shape_of, _arrays_in(value)))
    return (
        tuple(size if isinstance(size, int) else None for size in shape) if isinstance(shape, tuple) else None
    )
